/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives the module the layouts of language runtimes. A sample that comes before the layout of
 * its runtime has only native frames, so those that can be foreseen are loaded first.
 */
#ifndef _STACKPROF_SESSION_RUNTIMES_H
#define _STACKPROF_SESSION_RUNTIMES_H

#include "tools/session/files.h"

struct runtimes;

/* @control and @files stay the caller's. One thread at a time may use this. */
struct runtimes *runtimes_new(int control, struct files *files);
void runtimes_free(struct runtimes *runtimes);

/* For an object that a walk has met. Call it before the table is loaded. */
void runtimes_load(struct runtimes *runtimes, u32 id);

/* For a program that is about to run: loads what it, or its interpreter, starts with. */
void runtimes_preload_program(struct runtimes *runtimes, const char *path);

/* For the processes with these ids, or with NULL for all that look like runtimes. */
void runtimes_preload_processes(struct runtimes *runtimes, const GArray *pids);

/*
 * For events that can fill a ring with spills before a table is made: loads every file that
 * @program is going to start with, and that the processes @pids have mapped. Either may be NULL.
 */
void runtimes_preload_all(struct runtimes *runtimes, const char *program, const GArray *pids);

/* Likewise for one file, unless it has been. */
void runtimes_preload_file(struct runtimes *runtimes, int fd, const char *path);

#endif /* _STACKPROF_SESSION_RUNTIMES_H */
