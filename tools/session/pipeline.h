/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Three threads between the module and whoever names the samples.
 *
 * The drainer empties the rings, and does nothing that can block. The fetcher starts to open
 * new files, and gets the mappings for which the module may have to wait for a process. The
 * finisher loads layouts and tables, and finishes the spills, which must not wait for debug files.
 */
#ifndef _STACKPROF_PIPELINE_H
#define _STACKPROF_PIPELINE_H

#include "tools/session/runtimes.h"
#include "tools/session/spills.h"

/**
 * struct batch - what one round found
 * @chunks: a struct chunk for each CPU that had records
 * @since: its samples were taken from this time on
 * @until: all that were taken before this time are in it, or in an earlier one
 * @read_at: and none that were taken after this time
 * @stats: the module's counts at @until
 * @sightings: the ids of the objects that @chunks tell of
 * @maps: mappings for their spills, or for later ones
 * @bytes: memory that it holds
 * @last: nothing follows
 */
struct batch {
	GArray *chunks;
	u64 since;
	u64 until;
	u64 read_at;
	struct stackprof_stats stats;
	GArray *sightings;
	struct chunk maps;
	size_t bytes;
	bool last;
};

struct pipeline;

/*
 * A batch comes at least every @interval_ms, if only to tell the time. No sample is from
 * before @since. Block signals first.
 */
struct pipeline *pipeline_start(int control, struct rings *rings, struct files *files,
				struct runtimes *runtimes,
				const struct stackprof_settings *settings,
				int interval_ms, u64 since, GError **error);

/* Readable when there may be a batch. */
int pipeline_fd(const struct pipeline *pipeline);

/* The next batch, for pipeline_release(). NULL if there is none and @wait is not set. */
struct batch *pipeline_next(struct pipeline *pipeline, bool wait);
void pipeline_release(struct pipeline *pipeline, struct batch *batch);

/* From any thread, once sampling has stopped: have the last batch come. */
void pipeline_end(struct pipeline *pipeline);

/* Throws away the batches that have not been taken. */
void pipeline_free(struct pipeline *pipeline);

#endif /* _STACKPROF_PIPELINE_H */
