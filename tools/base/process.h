/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of a running process. */
#ifndef _STACKPROF_PROCESS_H
#define _STACKPROF_PROCESS_H

#include <glib.h>
#include <sys/types.h>

#include "tools/base/base.h"

/**
 * struct process - a process, as far as its files are concerned
 * @start_ticks: when it started, which tells it from others with the same pid
 * @start_time: the same, in seconds on the clock that dates files
 * @born: the same, on the monotonic clock, rounded down
 * @own_pid: its pid as it sees it
 * @real_uid: who runs it
 * @file_uid: who owns the files that it creates
 */
struct process {
	u64 start_ticks;
	s64 start_time;
	u64 born;
	u32 own_pid;
	uid_t real_uid;
	uid_t file_uid;
};

/* A new string: the path of the file @name in its folder of /proc. NULL if it is gone. */
char *process_path(u32 pid, const char *name);
/* The process that the thread @tid belongs to, or 0. */
u32 process_of_thread(u32 tid);
/* 0 if it has none, or has gone. */
u32 process_parent(u32 pid);
/* False once it has exited, even if it has not been waited for. */
bool thread_is_alive(u32 tid);
/* Appends the u32 ids of the other processes that have this name, or were started by it. */
bool process_find(const char *name, GArray *pids, GError **error);
/* False if it is gone. */
bool process_read(u32 pid, struct process *process);
/* 0 if it is gone. */
u64 process_start_ticks(u32 pid);
/* A new string: the path to its root directory. NULL if it is gone or sees what we see. */
char *process_own_root(u32 pid);

#endif /* _STACKPROF_PROCESS_H */
