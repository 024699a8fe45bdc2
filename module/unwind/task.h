/* SPDX-License-Identifier: GPL-2.0 */
/* The user walker, applied to the task that an interrupt found running. */
#ifndef _STACKPROF_UNWIND_TASK_H
#define _STACKPROF_UNWIND_TASK_H

#include "module/object/witness.h"
#include "module/walker/walk.h"

struct sp_announced;
struct sp_sample;

/**
 * struct sp_task_walk - one CPU's user walk
 * @walk: the walker's state
 * @mm: the task's address space
 * @announced: the CPU's record of announcements
 * @abi: enum stackprof_abi of the task
 * @locked: the mmap lock is held; otherwise only the page tables are consulted
 * @witnesses: for a spill that cannot list the mappings
 */
struct sp_task_walk {
	struct sp_walk walk;
	struct mm_struct *mm;
	struct sp_announced *announced;
	u8 abi;
	bool locked;
	struct sp_witnesses witnesses;
};

int sp_task_walk_init(struct sp_task_walk *user, const struct stackprof_settings *settings);
void sp_task_walk_free(struct sp_task_walk *user);

/* Any context: how the current task's user part ends without a walk, or 0 if it has one. */
enum stackprof_end sp_task_lacks_user_part(void);

/* In a hard interrupt, under RCU: add the user part to @sample, and spill if need be. */
void sp_walk_task(struct sp_task_walk *user, struct sp_sample *sample,
		  struct sp_announced *announced);

#endif /* _STACKPROF_UNWIND_TASK_H */
