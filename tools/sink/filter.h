/* SPDX-License-Identifier: GPL-2.0 */
/* Selects samples, and parts of their stacks. */
#ifndef _STACKPROF_FILTER_H
#define _STACKPROF_FILTER_H

#include "tools/base/arena.h"
#include "tools/base/cli.h"
#include "tools/model/named.h"
#include "tools/sink/filter_groups.h"
#include "tools/sink/object.h"
#include "tools/sink/time_range.h"

/**
 * struct filter - a sample must meet every condition that is set; start from all zeros
 * @pids: of u32
 * @tids: of u32
 * @cpus: of u32
 * @comm: a thread's name, or a glob
 * @groups: cgroups and tags
 * @function: a glob that a function in the stack matches
 * @object: what has a frame in the stack
 * @time: from its start, up to but not including its end; the caller anchors it
 * @states: a bit for each enum thread_state to keep, or 0
 * @kernel: keep only the kernel part, and the samples that have one
 * @user: likewise for the user part
 * @inlined: inlined functions count for @function
 * @metadata: of the samples; the caller sets it
 * @started: a sample has been seen
 * @saw_cgroup: one of them had a cgroup
 * @threads: for each thread seen, whether it is kept
 * @stacks: for each stack seen, what is left of it
 * @matches: for each frame seen, which conditions it meets
 * @arena: holds what is left of stacks
 */
struct filter {
	GArray *pids;
	GArray *tids;
	GArray *cpus;
	const char *comm;
	struct group_filter groups;
	const char *function;
	const struct object *object;
	struct time_range time;
	u32 states;
	bool kernel;
	bool user;
	bool inlined;
	const struct metadata *metadata;

	bool started;
	bool saw_cgroup;
	GArray *threads;
	GPtrArray *stacks;
	GArray *matches;
	struct arena arena;
};

/*
 * Whether to keep @sample, whose stack may be replaced with one that belongs to @filter. A wait is
 * cut to its part of the time.
 */
bool filter_apply(struct filter *filter, struct named_sample *sample);

void filter_clear(struct filter *filter);

#endif /* _STACKPROF_FILTER_H */
