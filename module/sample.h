/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of taking a sample. None of this sleeps or allocates; interrupts are off. */
#ifndef _STACKPROF_SAMPLE_H
#define _STACKPROF_SAMPLE_H

#include "module/run.h"

/* From a timer's hard interrupt: a whole sample of @regs, if they are a target's. */
void sp_sample_tick(struct pt_regs *regs, u64 weight);

/* The same for a tick that came due in the interrupt handler at @handler, now returned. */
void sp_sample_handler(struct pt_regs *regs, u64 weight, unsigned long handler);

/* Any context. The ids are 0 for a task outside the run's pid namespace. */
void sp_current_ids(u32 *pid, u32 *tid);
void sp_sample_kernel_part(struct sp_sample *sample, struct pt_regs *regs);

/* In a hard interrupt: add the current task and its user part to @cpu->sample, and submit it. */
void sp_sample_finish(struct sp_cpu *cpu, u64 weight, unsigned int flags);

/* Number, write and count a sample that is complete. */
void sp_sample_submit(struct sp_cpu *cpu, struct sp_sample *sample);

#endif /* _STACKPROF_SAMPLE_H */
