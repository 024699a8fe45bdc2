/* SPDX-License-Identifier: GPL-2.0 */
/* Sends recordings to one store, in parts that fit its limits, and counts what becomes of them. */
#ifndef _STACKPROF_SENDER_H
#define _STACKPROF_SENDER_H

#include "tools/push/credentials.h"
#include "tools/push/options.h"
#include "tools/push/pacer.h"
#include "tools/push/protocol.h"
#include "tools/push/queue.h"

/**
 * struct sender - the caller sets the first three, and zeroes the rest
 * @url: of the store
 * @tags: what to add to each recording's labels
 * @pacer: says when to try again
 * @protocol: what the store speaks
 * @credentials: what it is told
 * @http: the way to it
 * @max_bytes: of a request; the protocol's limit, until the store finds that too much
 * @trouble: the last thing that was said of a store that is down, or NULL
 * @has_given_up: nothing more is tried
 * @tally: of the files that are in no queue
 * @unsent: and their samples that were given up on
 */
struct sender {
	struct url url;
	GTree *tags;
	struct pacer pacer;

	const struct protocol *protocol;
	struct credentials credentials;
	struct http *http;
	size_t max_bytes;
	char *trouble;
	bool has_given_up;
	struct tally tally;
	u64 unsent;
};

/* Reads all the files that @options name. Clear the sender also when this fails. */
bool sender_init(struct sender *sender, const struct push_options *options, GError **error);
void sender_clear(struct sender *sender);

/* Fails only if the recording @fd cannot be read. Returns whether any of it is @left unsent. */
bool sender_send_file(struct sender *sender, int fd, const char *name, bool *left, GError **error);

/* Sends the files that @queue has now. */
void sender_send_queue(struct sender *sender, const struct queue *queue);

#endif /* _STACKPROF_SENDER_H */
