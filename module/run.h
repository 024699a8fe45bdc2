/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run is sampling from start to stop, with fixed settings and targets. The
 * sample path reads sp_run without a lock: it changes only while no source is on.
 */
#ifndef _STACKPROF_RUN_H
#define _STACKPROF_RUN_H

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <asm/local64.h>

#include "module/governor.h"
#include "module/stream.h"
#include "module/unwind/task.h"

/**
 * struct sp_cpu - all that the sample path writes, but for the rings
 * @active: this CPU is sampled, and its buffers exist
 * @busy: @sample and the buffers are in use, by a context that may have been interrupted
 * @samples: see &struct stackprof_stats
 * @lost: likewise
 * @spilled: likewise
 * @throttled: likewise
 * @governor: this CPU's budget
 * @sample: the sample being taken; its frames are the buffer for both parts
 * @handover: finishes a sample that began where user stacks cannot be walked
 * @task: whose sample that is; only compared, never followed
 * @asleep: for a wait, how long the task slept
 * @runnable: and how long it then waited for a CPU
 * @carried: weight of events that the governor left out
 * @announced: what this CPU's stream has been told lately
 * @user: the user walk
 */
struct sp_cpu {
	bool active;
	int busy;
	local64_t samples;
	local64_t lost;
	local64_t spilled;
	local64_t throttled;
	struct sp_governor governor;
	struct sp_sample sample;
	struct irq_work handover;
	const struct task_struct *task;
	u64 asleep;
	u64 runnable;
	u64 carried;
	struct sp_announced announced;
	struct sp_task_walk user;
};

/**
 * struct sp_run - the current run
 * @source: NULL while there is none
 * @settings: its settings
 * @period: of a clock source, in nanoseconds
 * @cpus: state of each possible CPU; the counts outlive the run
 */
struct sp_run {
	const struct sp_source *source;
	struct stackprof_settings settings;
	u64 period;
	struct sp_cpu __percpu *cpus;
};

extern struct sp_run sp_run;

int sp_run_init(void);
void sp_run_exit(void);

/* Under the session's lock. The addresses in @start are the caller's. */
int sp_run_start(const struct stackprof_start *start);
void sp_run_stop(void);

void sp_run_stats(struct stackprof_stats *stats);

#endif /* _STACKPROF_RUN_H */
