/* SPDX-License-Identifier: GPL-2.0 */
/* Waits for samples, and for whatever ends a run: a signal, the time, or its targets' exit. */
#ifndef _STACKPROF_WAITER_H
#define _STACKPROF_WAITER_H

#include <glib.h>
#include <signal.h>

#include "tools/base/base.h"

/**
 * struct waiter - set up by waiter_init()
 * @old_mask: the signal mask from before
 * @pollfds: the samples' descriptor, the signals', then one for each process
 * @nr_processes: watched processes that are still there
 * @threads: the u32 ids of watched threads, or NULL
 * @nr_gone: how many of those, from the first, have exited
 * @deadline: on the monotonic clock; 0 for none
 * @ended: the run is over
 * @signal: the signal that ended it, or 0
 * @from_terminal: that signal went to the whole foreground process group
 */
struct waiter {
	sigset_t old_mask;
	GArray *pollfds;
	guint nr_processes;
	const GArray *threads;
	guint nr_gone;
	u64 deadline;
	bool ended;
	int signal;
	bool from_terminal;
};

/* Blocks the signals that it handles, so call it before any thread starts. */
bool waiter_init(struct waiter *waiter, GError **error);
void waiter_clear(struct waiter *waiter);

/* End when all of these u32 processes have exited. */
void waiter_watch(struct waiter *waiter, const GArray *pids);

/* The same for threads. @tids must last. */
void waiter_watch_threads(struct waiter *waiter, const GArray *tids);

void waiter_start(struct waiter *waiter, int samples_fd, u64 deadline);

/* Returns when the descriptor is readable, or a child exits. False once the run is over. */
bool waiter_wait(struct waiter *waiter);

#endif /* _STACKPROF_WAITER_H */
