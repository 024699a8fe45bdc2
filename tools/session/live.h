/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Named samples from the running kernel. Block the signals that you handle, then:
 *
 *	live_open(), live_start();
 *	until done: poll live_fd(), live_take();
 *	live_stop(), live_take_all(), live_close().
 *
 * Or have another thread call live_take_all() from the start. Times are monotonic.
 */
#ifndef _STACKPROF_LIVE_H
#define _STACKPROF_LIVE_H

#include "tools/model/catalog.h"
#include "tools/model/totals.h"
#include "tools/session/request.h"

/**
 * struct live_options - how to read
 * @interval_ms: how late a sample may be
 * @take: gets each sample, inside live_take() and live_take_all()
 * @on_time: optional. Runs there too, before the first sample that was taken at *@alarm
 *	or later, or once it is known that there is none. It sets the next alarm; the
 *	first is at once. It may reset the catalog
 * @context: for those two
 */
struct live_options {
	int interval_ms;
	sample_fn take;
	bool (*on_time)(void *context, u64 now, u64 *alarm, GError **error);
	void *context;
};

struct live;

/* @request is used until live_start() has returned. */
struct live *live_open(const struct live_options *options, const struct request *request,
		       GError **error);

/* Before the start: load the table of a file that is going to run, which saves spills. */
void live_preload(struct live *live, const char *path);

/* Also adds the events to @metadata. */
bool live_start(struct live *live, struct metadata *metadata, GError **error);

/*
 * A wait is sampled when it ends, and about every second until then. The first has that happen at
 * @first and every @period too. The second takes one of those times, and returns another, soon
 * after it: the samples before that have all that was waited until then, and no more. It returns
 * UINT64_MAX if sampling has been stopped first.
 */
void live_split_waits(struct live *live, u64 first, u64 period);
u64 live_split_time(struct live *live, u64 time);

int live_fd(const struct live *live);

/* Passes on one batch, if there is one. False if the taker stopped, with or without @error. */
bool live_take(struct live *live, GError **error);

/* Stops sampling. Any thread may call it. */
void live_stop(struct live *live);

/* Passes on every batch, and returns once sampling has been stopped and none is left. */
bool live_take_all(struct live *live, GError **error);

/* Up to the latest batch. After the last, every sample taken was passed on or is in here. */
struct losses live_losses(const struct live *live, u32 event);

/* Owns the samples' names. */
struct catalog *live_catalog(struct live *live);

/* Ends the session. @live may be NULL. */
void live_close(struct live *live);

#endif /* _STACKPROF_LIVE_H */
