/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the sample path knows of a session. It reads all this without a lock, since nothing
 * that it reads changes while a CPU is active.
 */
#ifndef _STACKPROF_SAMPLER_H
#define _STACKPROF_SAMPLER_H

#include <linux/percpu.h>
#include <asm/local64.h>

#include "module/sample/deferred.h"
#include "module/sample/governor.h"
#include "module/sample/target.h"
#include "module/sample/task.h"

/**
 * struct sp_sampler - what the events of a session share
 * @settings: the session's
 * @target: the tasks and CPUs to sample
 * @pid_ns: the namespace whose ids samples give; NULL for the initial one
 * @channel: to the tool; NULL in the built-in session, which writes trace events
 * @tool: the session's bit among the objects' tools; 0 in the built-in session
 * @maps: lists the mappings that an interrupt could not
 * @cpus: for each possible CPU
 */
struct sp_sampler {
	struct stackprof_settings settings;
	struct sp_target target;
	struct pid_namespace *pid_ns;
	struct sp_channel *channel;
	unsigned long tool;
	struct sp_maps_worker *maps;
	struct sp_sampler_cpu __percpu *cpus;
};

/**
 * struct sp_sampler_cpu - used only between sp_sample_enter() and sp_sample_leave()
 * @sample: the sample being taken; its frames are the buffer for both parts, and are
 *	NULL while the CPU is not sampled
 * @user: the user walk
 */
struct sp_sampler_cpu {
	struct sp_sample sample;
	struct sp_task_walk user;
};

/**
 * struct sp_event - one event of a session. Its source may have more after this
 * @sampler: the session's
 * @source: of its samples
 * @request: its name and rate
 * @index: among the events of the session
 * @nr_probes: that it was given
 * @previous: the event before it, or NULL
 * @cpus: for each possible CPU
 */
struct sp_event {
	struct sp_sampler *sampler;
	const struct sp_source *source;
	struct stackprof_event *request;
	unsigned int index;
	unsigned int nr_probes;
	struct sp_event *previous;
	struct sp_event_cpu __percpu *cpus;
};

/**
 * struct sp_event_cpu - one event on one CPU. Its source may have more after this
 * @event: which
 * @sampler: that of @event
 * @shared: the session's state on this CPU
 * @active: samples may be taken. It changes only on its own CPU, with interrupts off
 * @busy: a source that can be interrupted by itself is at work here
 * @samples: see &struct stackprof_counts, also for the next three
 * @lost: not written
 * @spilled: handed to the tool
 * @throttled: left out
 * @governor: its part of this CPU's budget
 * @deferred: samples that began where user stacks cannot be walked
 */
struct sp_event_cpu {
	struct sp_event *event;
	struct sp_sampler *sampler;
	struct sp_sampler_cpu *shared;
	bool active;
	int busy;
	local64_t samples;
	local64_t lost;
	local64_t spilled;
	local64_t throttled;
	struct sp_governor governor;
	struct sp_deferred deferred;
};

#endif /* _STACKPROF_SAMPLER_H */
