/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's sender: a process of its own, which is started anew if it dies. */
#ifndef _STACKPROF_SUPERVISOR_H
#define _STACKPROF_SUPERVISOR_H

#include "tools/push/options.h"
#include "tools/push/queue.h"

struct supervisor;

/*
 * Returns once the sender has found its settings good. @credentials is the value of
 * CREDENTIALS_VARIABLE, or NULL. @options and @queue must outlast the supervisor.
 */
struct supervisor *supervisor_start(const struct push_options *options, const char *credentials,
				    const struct queue *queue, GError **error);

/* Call now and then. It does not wait. */
void supervisor_check(struct supervisor *supervisor);

/* Lets the sender end, if @drain after it has sent what it can, and frees @supervisor. */
void supervisor_finish(struct supervisor *supervisor, bool drain);

#endif /* _STACKPROF_SUPERVISOR_H */
