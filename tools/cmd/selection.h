/* SPDX-License-Identifier: GPL-2.0 */
/* From saved files to the samples that the filters keep: what report, annotate and diff all do. */
#ifndef _STACKPROF_SELECTION_H
#define _STACKPROF_SELECTION_H

#include "tools/input/input.h"
#include "tools/sink/filter.h"
#include "tools/sink/output.h"

/**
 * struct selection - start from all zeros
 * @paths: of the files, or NULL for stackprof.data
 * @input: those files, as one
 * @filter: from the command line
 * @take: gets the samples that are kept
 * @context: for @take
 * @nr_read: samples so far
 * @nr_kept: of those
 */
struct selection {
	GPtrArray *paths;
	struct input input;
	struct filter filter;
	sample_fn take;
	void *context;
	u64 nr_read;
	u64 nr_kept;
};

/* Each appends to an array of struct cli_option: what chooses samples, frames or sources. */
void selection_options(struct selection *selection, GArray *options);
void frame_options(struct output_options *output, GArray *options);
void source_options(struct output_options *output, GArray *options);

void selection_add_path(struct selection *selection, const char *path);

/* Exits with a usage error for options that do not go together. */
void selection_check(const struct selection *selection);

/* Gives @to the options of @from, which has not been read yet, but not its paths. */
void selection_copy(struct selection *to, const struct selection *from);

/* Reads the files, and notes in their metadata what the filters left out. */
bool selection_read(struct selection *selection, sample_fn take, void *context, GError **error);

void selection_clear(struct selection *selection);

#endif /* _STACKPROF_SELECTION_H */
