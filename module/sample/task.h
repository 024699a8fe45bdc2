/* SPDX-License-Identifier: GPL-2.0 */
/* The user walker, applied to a task that is in the kernel. */
#ifndef _STACKPROF_SAMPLE_TASK_H
#define _STACKPROF_SAMPLE_TASK_H

#include "module/channel/channel.h"
#include "module/sample/runtimes.h"
#include "module/sample/witness.h"
#include "module/tracefs/stream.h"
#include "module/walker/walk.h"

struct sp_sampler;

/**
 * struct sp_task_walk - a session's user walk on one CPU
 * @walk: the walker's state
 * @sampler: the session's
 * @tool: that of @sampler
 * @writer: for the CPU's ring; NULL in the built-in session
 * @spills: the tool finishes walks
 * @runtimes: NULL in the built-in session, and with a fixed unwinder
 * @task: the current one, or a blocked one whose address space the current one has adopted
 * @regs: its user registers
 * @displacement: how far their pc is from the instruction that it stands for
 * @mm: its address space
 * @pid: of the sample
 * @abi: enum stackprof_abi of the task
 * @lockless: set around a walk that may run under any lock, so it must not wake a task
 * @locked: the mmap lock is held; otherwise only the page tables are consulted
 * @announced: in the built-in session, what this CPU's trace events have said lately
 * @witnesses: for a spill that cannot list the mappings
 */
struct sp_task_walk {
	struct sp_walk walk;
	struct sp_sampler *sampler;
	unsigned long tool;
	struct sp_writer *writer;
	bool spills;
	struct sp_runtimes *runtimes;
	struct task_struct *task;
	const struct pt_regs *regs;
	unsigned long displacement;
	struct mm_struct *mm;
	u32 pid;
	u8 abi;
	bool lockless;
	bool locked;
	struct sp_announced announced;
	struct sp_witnesses witnesses;
};

int sp_task_walk_init(struct sp_task_walk *user, struct sp_sampler *sampler, unsigned int cpu);
void sp_task_walk_free(struct sp_task_walk *user);

/* Any context: how the user part of @task ends without a walk, or 0 if it has one. */
enum stackprof_end sp_task_lacks_user_part(const struct task_struct *task);

/* With interrupts off: add the user part to @sample, and spill if need be. */
void sp_walk_current(struct sp_task_walk *user, struct sp_sample *sample);

/*
 * The same for a blocked task, in two steps. During the first it must be kept from running.
 * That fills in @regs, which have to last until the second.
 */
void sp_walk_prepare_blocked(struct sp_task_walk *user, struct sp_sample *sample,
			     struct task_struct *task, struct pt_regs *regs);
void sp_walk_blocked(struct sp_task_walk *user, struct sp_sample *sample);

/* With interrupts off, at the end of an exec: tell the tool of @file, as a walk would. */
void sp_tell_of_program(struct sp_task_walk *user, struct file *file);

/*
 * How far above @sp the stack of the thread ends, going by what the kernel knows; or
 * much too far. The entry point's frame may reach a little above the initial stack pointer,
 * and glibc keeps a thread's id just above its stack.
 */
static inline unsigned long sp_stack_reach(const struct sp_task_walk *user, unsigned long sp)
{
	return min(user->mm->start_stack + 64 - sp,
		   (unsigned long)user->task->clear_child_tid - sp);
}

/* During a walk: the mapping at @address, if that can be loaded from directly; else NULL. */
const struct vm_area_struct *sp_task_memory_at(struct sp_task_walk *user, unsigned long address);

/* spill.c. Once @user->walk has the registers to go on from. */
bool sp_spill(struct sp_task_walk *user, const struct sp_sample *sample);

#endif /* _STACKPROF_SAMPLE_TASK_H */
