/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks and CPUs a run samples. */
#ifndef _STACKPROF_TARGET_H
#define _STACKPROF_TARGET_H

#include <linux/sched.h>

#include "uapi/stackprof.h"

/* Before any source starts, and after all have stopped. */
int sp_target_start(const struct stackprof_start *start);
void sp_target_stop(void);

bool sp_target_has_cpu(unsigned int cpu);

/* Any context. */
bool sp_target_has_process(const struct task_struct *task);
bool sp_target_matches(struct task_struct *task);

/* In a source's interrupt: whether what it interrupted is to be sampled. */
bool sp_target_was_interrupted(void);

#endif /* _STACKPROF_TARGET_H */
