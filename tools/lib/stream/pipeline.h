/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two threads between the module and whoever names the samples. The first only
 * empties the kernel's buffers, so that nothing is lost while the second compiles
 * a table; the second loads tables and finishes spills, so that this does not wait
 * for debug files to be read.
 */
#ifndef _STACKPROF_PIPELINE_H
#define _STACKPROF_PIPELINE_H

#include "lib/stream/rings.h"
#include "lib/stream/spills.h"

/**
 * struct batch - what one round found
 * @pages: struct cpu_pages
 * @records: from the control file, until they have been turned into @tails
 * @tails: for samples in this batch or a later one
 * @bytes: memory that it holds
 * @last: nothing follows
 */
struct batch {
	GArray *pages;
	GSList *records;
	GQueue tails;
	size_t bytes;
	bool last;
};

struct pipeline;

/* A batch comes at least every @interval_ms, if there is anything. Block signals first. */
struct pipeline *pipeline_start(int control, struct rings *rings, struct files *files,
				const struct stackprof_settings *settings, int interval_ms,
				GError **error);

/* Readable when there may be a batch. */
int pipeline_fd(const struct pipeline *pipeline);

/* The next batch, for pipeline_release(). NULL if there is none and @wait is not set. */
struct batch *pipeline_next(struct pipeline *pipeline, bool wait);
void pipeline_release(struct pipeline *pipeline, struct batch *batch);

/* Once sampling has stopped: have the last batch come. */
void pipeline_end(struct pipeline *pipeline);

/* Throws away the batches that have not been taken. */
void pipeline_free(struct pipeline *pipeline);

#endif /* _STACKPROF_PIPELINE_H */
