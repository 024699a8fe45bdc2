// SPDX-License-Identifier: GPL-2.0
/*
 * A map's lines have no dates. So where one name has replaced another, all that is known
 * is a time by which it had, and the name is a guess for the samples before that.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/error.h"
#include "tools/base/lru.h"
#include "tools/base/process.h"
#include "tools/base/untrusted.h"
#include "tools/symbols/jit.h"
#include "tools/symbols/jitdump.h"

#define MAX_PROCESSES		256
#define MAX_MAP_MIB		256
#define MAX_MAP_BYTES		((s64)MAX_MAP_MIB << 20)
/* Start times and file times are both rounded. */
#define CLOCK_SLACK_SECONDS	2
/* A file is dated by the last tick of the kernel. */
#define MTIME_SLACK		(10 * NSEC_PER_MSEC)
#define TAIL_BYTES		256
/* A JIT opens its dump before it makes any code, unless it is told to later. */
#define DUMP_SEARCH_PAUSE	(10 * NSEC_PER_SEC)

/**
 * struct jit_process - one process and what has been read of its map
 * @pid: as we see it
 * @identity: as it was at first sight
 * @folder: its /tmp, held so that the map outlives its container; -1 once it is gone
 * @validity: of all its names
 * @looked_at: when the map was last looked at
 * @map: the lines so far
 * @seen: the file when it was last looked at; zeroed if there was none
 * @consumed: length of the whole lines in @map
 * @tail: their last bytes, which show whether the file was rewritten
 * @tail_size: bytes in @tail
 * @dump: its jitdump file, or -1
 * @dump_sought_at: when that was last searched for
 * @dump_consumed: length of the whole records in @dumped
 * @dumped: the code in those
 * @refused: the user has been told why the map is not used
 */
struct jit_process {
	u32 pid;
	struct process identity;
	int folder;
	struct validity validity;
	u64 looked_at;
	struct perf_map *map;
	struct stat seen;
	off_t consumed;
	char tail[TAIL_BYTES];
	size_t tail_size;
	int dump;
	u64 dump_sought_at;
	u64 dump_consumed;
	struct perf_map *dumped;
	bool refused;
};

struct jit_maps {
	struct lru *processes;
	s64 start_time;
	bool changed;
};

static void forget_lines(struct jit_process *process)
{
	if (process->map)
		perf_map_free(process->map);
	process->map = perf_map_new();
	process->consumed = 0;
	process->tail_size = 0;
}

static void close_files(struct jit_process *process)
{
	if (process->folder >= 0)
		close(process->folder);
	if (process->dump >= 0)
		close(process->dump);
	process->folder = -1;
	process->dump = -1;
}

static void meet(const struct jit_maps *maps, struct jit_process *process)
{
	g_autofree char *root = process_own_root(process->pid);

	/* Of a process that is gone, only a map that we or root wrote lately is believed. */
	if (!process_read(process->pid, &process->identity))
		process->identity = (struct process){ .start_time = maps->start_time,
						      .own_pid = process->pid };
	close_files(process);
	process->folder = untrusted_folder(root, "/tmp");
	process->validity = (struct validity){ process->identity.born, process->identity.born };
	process->looked_at = process->identity.born;
	process->seen = (struct stat){};
	process->refused = false;
	process->dump_sought_at = 0;
	process->dump_consumed = 0;
	if (process->dumped)
		perf_map_free(process->dumped);
	process->dumped = perf_map_new();
	forget_lines(process);
}

static void free_process(void *data)
{
	struct jit_process *process = data;

	close_files(process);
	perf_map_free(process->map);
	perf_map_free(process->dumped);
	g_free(process);
}

static const char *objection(const struct process *identity, const struct stat *status)
{
	uid_t owner = status->st_uid;

	if (!S_ISREG(status->st_mode) || status->st_nlink > 1)
		return "it is a link or not a regular file";
	if (owner && owner != geteuid() && owner != identity->real_uid &&
	    owner != identity->file_uid)
		return "it belongs to neither root nor the user of the process";
	if (status->st_mtime < identity->start_time - CLOCK_SLACK_SECONDS)
		return "it is older than the process";
	if (status->st_size > MAX_MAP_BYTES)
		return "it is larger than " G_STRINGIFY(MAX_MAP_MIB) " MiB";
	return NULL;
}

static bool accept_file(struct jit_process *process, const char *name, const struct stat *status)
{
	const char *reason = objection(&process->identity, status);

	if (reason && !process->refused)
		notice("%s%s of process %u is ignored: %s",
		       g_str_has_prefix(name, "perf-") ? "/tmp/" : "", name,
		       process->pid, reason);
	process->refused |= !!reason;
	return !reason;
}

static bool was_appended_to(const struct jit_process *process, int fd, const struct stat *status)
{
	ssize_t size = (ssize_t)process->tail_size;
	char tail[TAIL_BYTES];

	return status->st_ino == process->seen.st_ino && status->st_size > process->seen.st_size &&
	       pread(fd, tail, size, process->consumed - size) == size &&
	       !memcmp(tail, process->tail, size);
}

static void read_lines(struct jit_process *process, int fd, const struct stat *status)
{
	const u64 dated = monotonic_of(CLOCK_REALTIME, timespec_ns(status->st_mtim)) + MTIME_SLACK;
	const u64 now = monotonic_now(), written_by = CLAMP(dated, process->looked_at, now);
	g_autofree char *text = NULL;
	ssize_t size;

	if (!was_appended_to(process, fd, status)) {
		/* If we never saw the process, a later one with its pid may have written this. */
		if (process->seen.st_size || !process->identity.start_ticks)
			process->validity.from = written_by;
		forget_lines(process);
	}
	text = g_malloc(status->st_size - process->consumed + 1);
	size = pread(fd, text, status->st_size - process->consumed, process->consumed);
	size = size > 0 ? (ssize_t)perf_map_add(process->map, text, size, written_by) : 0;
	if (!size)
		return;
	process->consumed += size;
	process->tail_size = MIN(size, TAIL_BYTES);
	memcpy(process->tail, text + size - process->tail_size, process->tail_size);
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Returns whether anything was read. A map that is deleted keeps its names. */
static bool read_new_lines(struct jit_process *process)
{
	g_autofree char *name = g_strdup_printf("perf-%u.map", process->identity.own_pid);
	struct stat status;
	bool usable;
	int fd;

	if (fstatat(process->folder, name, &status, AT_SYMLINK_NOFOLLOW) ||
	    is_unchanged(&status, &process->seen) || !accept_file(process, name, &status))
		return false;
	fd = untrusted_open_at(process->folder, name, LINKS_REFUSED);
	if (fd < 0)
		return false;
	usable = !fstat(fd, &status) && accept_file(process, name, &status);
	if (usable) {
		read_lines(process, fd, &status);
		process->seen = status;
	}
	close(fd);
	return usable;
}

/* A JIT maps its dump so that profilers can find it. One that is gone may have left it in /tmp. */
static int open_dump(struct jit_process *process)
{
	g_autofree char *name = g_strdup_printf("/jit-%u.dump", process->identity.own_pid);
	g_autofree char *maps_path = process_path(process->pid, "maps");
	g_autofree char *root = process_own_root(process->pid);
	g_autofree char *maps = NULL;
	char *path = name + 1, *found = NULL;
	struct stat status;
	int fd;

	if (maps_path && g_file_get_contents(maps_path, &maps, NULL, NULL))
		found = strstr(maps, name);
	if (found) {
		found[strlen(name)] = '\0';
		path = strchr(strrchr(maps, '\n') ?: maps, '/');
	}
	fd = found ? untrusted_open(root, path, LINKS_REFUSED) :
		     untrusted_open_at(process->folder, path, LINKS_REFUSED);
	if (fd < 0 || (!fstat(fd, &status) && accept_file(process, path, &status)))
		return fd;
	close(fd);
	return -1;
}

static bool read_dump(struct jit_process *process, u64 now)
{
	struct stat status;

	if (process->dump < 0 &&
	    (!process->dump_sought_at || now - process->dump_sought_at > DUMP_SEARCH_PAUSE)) {
		process->dump = open_dump(process);
		process->dump_sought_at = now;
	}
	return process->dump >= 0 && !fstat(process->dump, &status) &&
	       accept_file(process, "the jitdump file", &status) &&
	       jitdump_read(process->dump, &process->dump_consumed, monotonic_now(),
			    process->dumped);
}

/* A process that is gone has written its last line, and its file system must not stay busy. */
static bool look(struct jit_process *process, bool is_gone)
{
	const u64 now = monotonic_now();
	bool changed;

	if (process->validity.until)
		return false;
	changed = read_new_lines(process);
	changed |= read_dump(process, now);
	process->looked_at = now;
	if (is_gone) {
		process->validity.until = now;
		close_files(process);
	}
	return changed || is_gone;
}

static void refresh(void *data, void *context)
{
	struct jit_process *process = data;
	struct jit_maps *maps = context;
	u64 start_ticks = process_start_ticks(process->pid);

	if (start_ticks && start_ticks != process->identity.start_ticks) {
		meet(maps, process);
		maps->changed = true;
	}
	maps->changed |= look(process, !start_ticks);
}

struct jit_maps *jit_maps_new(void)
{
	struct jit_maps *maps = g_new0(struct jit_maps, 1);

	maps->processes = lru_new(MAX_PROCESSES, MAX_MAP_BYTES, free_process);
	maps->start_time = time(NULL);
	return maps;
}

void jit_maps_free(struct jit_maps *maps)
{
	if (!maps)
		return;
	lru_free(maps->processes);
	g_free(maps);
}

void jit_maps_find(struct jit_maps *maps, u32 pid, struct match *match)
{
	struct jit_process *process = lru_get(maps->processes, pid);
	const struct perf_symbol *symbol;

	if (!process) {
		process = g_new0(struct jit_process, 1);
		process->pid = pid;
		process->folder = -1;
		process->dump = -1;
		meet(maps, process);
		look(process, !process->identity.start_ticks);
	}
	/* Most of a dump is code, which is not kept. */
	lru_put(maps->processes, pid, process, process->consumed + process->dump_consumed / 8);

	symbol = perf_map_find(process->dumped, match->start) ?:
		 perf_map_find(process->map, match->start);
	match->validity.born = process->validity.born;
	if (!symbol)
		return;
	match->name = symbol->name;
	match->start = symbol->start;
	match->validity = process->validity;
	match->validity.from = MAX(process->validity.from, symbol->replaced_by);
}

bool jit_maps_changed(struct jit_maps *maps)
{
	bool changed;

	lru_foreach(maps->processes, refresh, maps);
	changed = maps->changed;
	maps->changed = false;
	return changed;
}
