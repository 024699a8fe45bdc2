/* SPDX-License-Identifier: GPL-2.0 */
/* What a command line asks the module to sample. */
#ifndef _STACKPROF_REQUEST_H
#define _STACKPROF_REQUEST_H

#include "tools/base/account.h"
#include "tools/model/metadata.h"

/**
 * struct request - start from REQUEST_INIT; what is left alone is as /proc/stackprof has it
 * @events: their names as they were typed; or NULL
 * @frequency: samples a second
 * @period: events a sample
 * @max_depth: most frames in each part of a stack
 * @min_wait_us: for off-CPU time; REQUEST_UNSET if not given
 * @ring_kib: size of each CPU's ring
 * @idle: sample the idle task too
 * @off_cpu: sample waits
 * @wall: sample waits and running time, as one event
 * @alloc: sample allocations
 * @one_event: the output has room for no more, so leave out their calls
 * @no_spill: the module spills nothing
 * @functions: count the calls of the kernel functions that match these globs, between spaces
 * @all: every process was asked for in so many words
 * @processes: names of processes, or NULL
 * @pids: u32 process ids, or NULL. With @tids, those that the threads belong to
 * @tids: u32 thread ids, or NULL
 * @user: whose tasks
 * @cpus: u32 CPU numbers, or NULL
 * @cgroup: a path, absolute or from the root of the cgroup hierarchy
 * @command: a process that is about to exec, to be sampled from then on; or 0
 * @program: the file that a command is about to run, or NULL
 */
struct request {
	GPtrArray *events;
	u32 frequency;
	u64 period;
	u32 max_depth;
	u32 min_wait_us;
	u32 ring_kib;
	bool idle;
	bool off_cpu;
	bool wall;
	bool alloc;
	bool one_event;
	bool no_spill;
	const char *functions;
	bool all;
	GPtrArray *processes;
	GArray *pids;
	GArray *tids;
	struct account user;
	GArray *cpus;
	const char *cgroup;
	u32 command;
	const char *program;
};

#define REQUEST_UNSET	G_MAXUINT32
#define REQUEST_INIT	{ .min_wait_us = REQUEST_UNSET }

/* Append the options that choose tasks, and those that choose a source, to struct cli_option. */
void request_target_options(struct request *request, GArray *options);
void request_source_options(struct request *request, GArray *options);

/* Exits with a usage error for options that do not go together. */
void request_check(const struct request *request);

/* Finds the processes that were given by name, or by their threads. Call it before what follows. */
bool request_resolve(struct request *request, GError **error);

/* Whether it names no targets of its own, so that a command is what is sampled. */
bool request_follows_command(const struct request *request);

/* Those that were asked for by name, or else 1. */
u32 request_nr_events(const struct request *request);

/* Opens a session, and fills in @attach. Returns the descriptor that has it, or -1. */
int request_attach(const struct request *request, struct stackprof_attach *attach, GError **error);

/* Applies @request to the defaults in @attach, starts sampling, and describes its events. */
bool request_start(const struct request *request, int control, struct stackprof_attach *attach,
		   struct metadata *metadata, GError **error);

void request_clear(struct request *request);

#endif /* _STACKPROF_REQUEST_H */
