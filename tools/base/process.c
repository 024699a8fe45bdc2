// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/process.h"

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
