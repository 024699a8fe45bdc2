/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples that begin where a user stack cannot be walked: in an NMI, a page fault or
 * the scheduler. They wait in their event's queue, and an irq_work finishes them as soon
 * as interrupts are on. An NMI can add to the queue while that is emptying it.
 */
#ifndef _STACKPROF_DEFERRED_H
#define _STACKPROF_DEFERRED_H

#include <linux/irq_work.h>

#include "module/base/sample.h"
#include "uapi/stackprof.h"

#define SP_DEFERRED_SLOTS	8

/**
 * struct sp_deferred_slot - a sample that has begun
 * @task: whose it is; only compared, never followed
 * @sample: for an event, all but the user part. For a wait, only the weight asleep
 * @runnable: for a wait, the weight of its time runnable
 * @is_wait: which of the two it is
 * @comm: for @sample
 */
struct sp_deferred_slot {
	const struct task_struct *task;
	struct sp_sample sample;
	u64 runnable;
	bool is_wait;
	char comm[STACKPROF_COMM_LEN];
};

struct sp_event_cpu;

/* @frames has room for a kernel part in each of @slots. */
struct sp_deferred {
	struct irq_work work;
	unsigned int head;
	unsigned int tail;
	u64 *frames;
	struct sp_deferred_slot *slots;
};

/* While the CPU is not active. Freeing first finishes the samples, and is safe without init. */
int sp_deferred_init(struct sp_deferred *deferred, u32 max_depth);
void sp_deferred_free(struct sp_deferred *deferred);

/* From any context, NMI included, on the CPU of @cpu. */
void sp_defer_event(struct sp_event_cpu *cpu, struct pt_regs *regs, u64 weight);

/* From the scheduler: sample @task, which is about to run here, as soon as it does. */
void sp_defer_wait(struct sp_event_cpu *cpu, const struct task_struct *task, u64 asleep,
		   u64 runnable);

#endif /* _STACKPROF_DEFERRED_H */
