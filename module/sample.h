/* SPDX-License-Identifier: GPL-2.0 */
/* How sources take samples. None of this sleeps or allocates; preemption is off. */
#ifndef _STACKPROF_SAMPLE_H
#define _STACKPROF_SAMPLE_H

#include "module/run.h"

void sp_sample_init_cpu(struct sp_cpu *cpu);

/**
 * sp_sample_tick() - sample from a timer's hard interrupt
 * @regs: the interrupted registers
 * @weight: nanoseconds that the tick stands for
 *
 * Return: nanoseconds until the next tick: the period, or a multiple of it.
 */
u64 sp_sample_tick(struct pt_regs *regs, u64 weight);

/* Sample from any context, NMI included. The user part follows in an interrupt. */
void sp_sample_event(struct pt_regs *regs, u64 weight);

/* From the scheduler: sample @task, which is about to run here, as soon as it does. */
void sp_sample_wait(const struct task_struct *task, u64 asleep, u64 runnable);

/* Number, write and count a sample that is complete. */
void sp_sample_submit(struct sp_cpu *cpu, struct sp_sample *sample);

#endif /* _STACKPROF_SAMPLE_H */
