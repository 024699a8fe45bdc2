// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/error.h"
#include "tools/base/process.h"
#include "tools/base/suggest.h"
#include "uapi/stackprof.h"

/* Among the fields of /proc/PID/stat that follow the name, from 0. */
#define START_TIME_FIELD	19
#define FILE_UID_FIELD		3

/* The fields after the last @label in the file @path, up to the end of the line. */
static char **read_fields(const char *path, const char *label)
{
	g_autofree char *text = NULL;
	char *line;

	if (!path || !g_file_get_contents(path, &text, NULL, NULL))
		return NULL;
	line = g_strrstr(text, label);
	if (!line)
		return NULL;
	line += strlen(label);
	*strchrnul(line, '\n') = '\0';
	return g_strsplit_set(line, " \t", 0);
}

static u64 field(char **fields, guint index)
{
	if (!fields || index >= g_strv_length(fields))
		return 0;
	return g_ascii_strtoull(fields[index], NULL, 10);
}

/* /proc may belong to a pid namespace above ours, where the process has another number. */
char *process_path(u32 pid, const char *name)
{
	const int fd = pidfd_open((pid_t)pid, 0);
	g_autofree char *info = fd < 0 ? NULL : g_strdup_printf("/proc/self/fdinfo/%d", fd);
	g_auto(GStrv) number = read_fields(info, "\nPid:\t");

	if (fd >= 0)
		close(fd);
	return number ? g_build_filename("/proc", number[0], name, NULL) : NULL;
}

u32 process_of_thread(u32 tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", tid);
	g_auto(GStrv) fields = read_fields(path, "\nTgid:\t");

	return field(fields, 0);
}

u32 process_parent(u32 pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", pid);
	g_auto(GStrv) fields = read_fields(path, "\nPPid:\t");

	return field(fields, 0);
}

bool thread_is_alive(u32 tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", tid);
	g_auto(GStrv) state = read_fields(path, "\nState:\t");

	return state && *state && **state != 'Z' && **state != 'X';
}

static char *read_text(const char *pid, const char *name)
{
	g_autofree char *path = g_build_filename("/proc", pid, name, NULL);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The kernel keeps only the start of a long name. */
static bool has_name(const char *pid, const char *comm, const char *name)
{
	g_autofree char *command = read_text(pid, "cmdline");
	const char *slash = strrchr(command, '/');

	return !strncmp(comm, name, STACKPROF_COMM_LEN - 1) || !strcmp(command, name) ||
	       (slash && !strcmp(slash + 1, name));
}

bool process_find(const char *name, GArray *pids, GError **error)
{
	g_autoptr(GPtrArray) seen = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *self = g_file_read_link("/proc/self", NULL);
	g_autoptr(GDir) folder = NULL;
	struct suggestion suggestion = { name };
	const guint earlier = pids->len;
	g_autofree char *hint = NULL;
	const char *entry;

	if (!self || g_ascii_strtoll(self, NULL, 10) != getpid())
		return fail(error, "/proc is of another pid namespace, so give '%s' by its id",
			    name);
	folder = g_dir_open("/proc", 0, error);
	if (!folder)
		return false;
	while ((entry = g_dir_read_name(folder))) {
		const u32 pid = g_ascii_strtoull(entry, NULL, 10);
		char *comm;

		if (!pid || pid == getpid())
			continue;
		comm = g_strchomp(read_text(entry, "comm"));
		g_ptr_array_add(seen, comm);
		if (has_name(entry, comm, name))
			g_array_append_val(pids, pid);
		suggestion_offer(&suggestion, comm);
	}
	hint = suggestion_text(&suggestion, "");
	return pids->len > earlier || fail(error, "there is no process named '%s'%s", name, hint);
}

u64 process_start_ticks(u32 pid)
{
	g_autofree char *path = process_path(pid, "stat");
	g_auto(GStrv) fields = read_fields(path, ") ");

	/* Never 0 for a process that exists. */
	return fields ? field(fields, START_TIME_FIELD) + 1 : 0;
}

bool process_read(u32 pid, struct process *process)
{
	g_autofree char *path = process_path(pid, "status");
	g_auto(GStrv) pids = read_fields(path, "\nNSpid:\t");
	g_auto(GStrv) uids = read_fields(path, "\nUid:\t");
	u64 since_boot;

	process->start_ticks = process_start_ticks(pid);
	if (!uids || !process->start_ticks)
		return false;
	since_boot = (process->start_ticks - 1) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
	process->born = monotonic_of(CLOCK_BOOTTIME, since_boot);
	process->start_time = time(NULL) - (s64)((clock_now(CLOCK_BOOTTIME) - since_boot) /
						 NSEC_PER_SEC);
	process->own_pid = pids ? field(pids, g_strv_length(pids) - 1) : pid;
	process->real_uid = field(uids, 0);
	process->file_uid = field(uids, FILE_UID_FIELD);
	return true;
}

char *process_own_root(u32 pid)
{
	g_autofree char *path = process_path(pid, "root");
	struct statx theirs, ours;

	if (!path || statx(AT_FDCWD, path, 0, STATX_INO | STATX_MNT_ID, &theirs) ||
	    statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours) ||
	    (theirs.stx_mnt_id == ours.stx_mnt_id && theirs.stx_ino == ours.stx_ino))
		return NULL;
	return g_steal_pointer(&path);
}
