/* SPDX-License-Identifier: GPL-2.0 */
/* Walks a thread that is stopped under ptrace, with the runtimes' walkers, as the module does. */
#ifndef _STACKPROF_ORACLE_PROCESS_H
#define _STACKPROF_ORACLE_PROCESS_H

#include <sys/types.h>

#include "tools/model/sample.h"
#include "tools/runtime/definitions.h"

struct process_walk;

struct process_walk *process_walk_new(void);
void process_walk_free(struct process_walk *walk);

/* The frames last until the next walk. False if the thread is gone. */
bool process_walk_thread(struct process_walk *walk, pid_t pid, pid_t tid, struct stack_part *user);

/* What names those frames. The second is for &struct symbolizer_options. */
struct definitions *process_definitions(const struct process_walk *walk);
int process_open_object(void *walk, struct stackprof_object *object);

#endif /* _STACKPROF_ORACLE_PROCESS_H */
