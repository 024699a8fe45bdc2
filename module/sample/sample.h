/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of taking a sample. None of this sleeps or allocates; interrupts are off. */
#ifndef _STACKPROF_SAMPLE_H
#define _STACKPROF_SAMPLE_H

#include "module/sample/sampler.h"

/*
 * Not 0 while this CPU is taking a sample. A probe can be hit in the midst of that, and must
 * then keep away from the buffers and the rings.
 */
DECLARE_PER_CPU(unsigned int, sp_sampling);

static __always_inline void sp_sample_enter(void)
{
	raw_cpu_inc(sp_sampling);
	barrier();
}

static __always_inline void sp_sample_leave(void)
{
	barrier();
	raw_cpu_dec(sp_sampling);
}

/* Any context. The ids are 0 for a task outside the session's pid namespace. */
void sp_task_ids(const struct sp_sampler *sampler, struct task_struct *task, u32 *pid, u32 *tid);
void sp_sample_kernel_part(const struct sp_sampler *sampler, struct sp_sample *sample,
			   struct pt_regs *regs);

/* Makes @leaf the innermost frame of the kernel part, before there is a user part. */
void sp_sample_add_leaf(const struct sp_sampler *sampler, struct sp_sample *sample, u64 leaf);

/* Says whose @cpu->shared->sample is. */
void sp_sample_set_task(struct sp_event_cpu *cpu, struct task_struct *task);

/* In a tick that came due in the interrupt handler at @handler, which has returned. */
void sp_sample_add_handler(struct sp_event_cpu *cpu, unsigned long handler);

/*
 * Once @cpu->shared->sample has its time and its kernel part: add the current task and its user
 * part, and submit it. Unless the walk is lockless, a hard interrupt must be possible here.
 */
void sp_sample_finish(struct sp_event_cpu *cpu, u64 weight, unsigned int flags);

/* Write and count a sample that is complete. */
void sp_sample_submit(struct sp_event_cpu *cpu, struct sp_sample *sample);

/* From a timer's hard interrupt: a whole sample of @regs, and of @handler unless that is 0. */
static inline void sp_sample_tick(struct sp_event_cpu *cpu, struct pt_regs *regs,
				  unsigned long handler, u64 time, u64 weight)
{
	sp_sample_enter();
	cpu->shared->sample.time = time;
	cpu->shared->sample.from_user_mode = user_mode(regs);
	sp_sample_kernel_part(cpu->sampler, &cpu->shared->sample, regs);
	if (unlikely(handler))
		sp_sample_add_handler(cpu, handler);
	sp_sample_finish(cpu, weight, 0);
	sp_sample_leave();
}

#endif /* _STACKPROF_SAMPLE_H */
