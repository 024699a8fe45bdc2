/* SPDX-License-Identifier: GPL-2.0 */
/* The language runtimes, applied to the task that an interrupt found running. */
#ifndef _STACKPROF_SAMPLE_RUNTIMES_H
#define _STACKPROF_SAMPLE_RUNTIMES_H

#include "module/runtime/runtime.h"

struct sp_task_walk;

/* These two may sleep. The first also sets the hooks of @user->walk. */
struct sp_runtimes *sp_task_runtimes_new(struct sp_task_walk *user, unsigned int cpu);
void sp_task_runtimes_free(struct sp_runtimes *rt);

/* Puts the walk's overlay in the ring, for the spill that follows. False if it has no room. */
bool sp_send_overlay(struct sp_task_walk *user);

#endif /* _STACKPROF_SAMPLE_RUNTIMES_H */
