/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder's side of pushing: each file that it finishes goes into a queue. None of this
 * uses the network, or waits for the sender before the end. Nothing after the start can fail the
 * recording: what cannot be queued is counted as dropped. Each call takes a NULL feeder.
 */
#ifndef _STACKPROF_FEEDER_H
#define _STACKPROF_FEEDER_H

#include "tools/push/options.h"
#include "tools/sink/output.h"

/**
 * struct feeder_options - start from all zeros
 * @push: with a URL, the recorder runs a sender
 * @queue: fill the queue even without one
 * @queue_kib: its bound, or 0 for the default
 */
struct feeder_options {
	struct push_options push;
	bool queue;
	u32 queue_kib;
};

/* Appends the options to an array of struct cli_option. */
void feeder_options_add(struct feeder_options *feeder, GArray *options);

/* Exits if they do not go together. */
void feeder_options_check(const struct feeder_options *feeder);

struct feeder;

/*
 * For the output @path. Sets @feeder to NULL if @options ask for nothing. Call it before COMMAND
 * is forked, which must not inherit the credentials, and before any file is replaced or removed.
 */
bool feeder_open(struct feeder **feeder, const struct feeder_options *options, const char *path,
		 enum format_id format, GError **error);

/* These four go with the output's open, add, flush and close, and follow all but the second. */
void feeder_begin(struct feeder *feeder, const char *path, const struct metadata *metadata);
void feeder_add(struct feeder *feeder, const struct named_sample *sample);
void feeder_flush(struct feeder *feeder, const struct losses *losses);
void feeder_end(struct feeder *feeder, const struct losses *losses);

/* Waits while the sender gets on with the rest, says how it all went, and frees @feeder. */
void feeder_close(struct feeder *feeder, bool quiet);

#endif /* _STACKPROF_FEEDER_H */
