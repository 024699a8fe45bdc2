/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run is sampling from start to stop, with fixed settings and targets. The
 * sample path reads sp_run without a lock: it changes only while no source is on.
 */
#ifndef _STACKPROF_RUN_H
#define _STACKPROF_RUN_H

#include <linux/cpumask.h>
#include <linux/percpu.h>
#include <asm/local64.h>

#include "module/deferred.h"
#include "module/governor.h"
#include "module/stream.h"
#include "module/unwind/task.h"

/**
 * struct sp_cpu - all that the sample path writes, but for the rings
 * @active: this CPU is sampled, and its buffers exist
 * @busy: a source that can be interrupted by itself is at work here
 * @samples: see &struct stackprof_stats
 * @lost: likewise
 * @spilled: likewise
 * @throttled: likewise
 * @governor: this CPU's budget
 * @sample: the sample being taken; its frames are the buffer for both parts
 * @deferred: samples that began where user stacks cannot be walked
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
	struct sp_deferred deferred;
	struct sp_announced announced;
	struct sp_task_walk user;
};

/**
 * struct sp_run - the current run
 * @source: NULL while there is none
 * @settings: its settings
 * @period: of a clock source, in nanoseconds
 * @pid_ns: the namespace whose ids samples give; NULL for the initial one
 * @cpus: state of each possible CPU; the counts outlive the run
 */
struct sp_run {
	const struct sp_source *source;
	struct stackprof_settings settings;
	u64 period;
	struct pid_namespace *pid_ns;
	struct sp_cpu __percpu *cpus;
};

extern struct sp_run sp_run;

int sp_run_init(void);
void sp_run_exit(void);

/* Under the session's lock. The addresses in @start are the caller's. */
int sp_run_start(const struct stackprof_start *start, struct pid_namespace *pid_ns);
void sp_run_stop(void);

void sp_run_stats(struct stackprof_stats *stats);

#endif /* _STACKPROF_RUN_H */
