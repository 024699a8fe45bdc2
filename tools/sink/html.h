/* SPDX-License-Identifier: GPL-2.0 */
/* The interactive page, of one profile for each event or of the two sides of a comparison. */
#ifndef _STACKPROF_HTML_H
#define _STACKPROF_HTML_H

#include <stdio.h>

#include "tools/sink/profile.h"
#include "tools/sink/sources.h"

/**
 * struct page - what to write
 * @profiles: with VIEW_ALL; the page calls each a series
 * @nr_profiles: entries in @profiles
 * @options: what the page shows when it opens
 * @sides: for a comparison, a printable line on each of the two; else NULL
 * @absolute: a comparison starts with amounts, and not with shares
 */
struct page {
	const struct profile *profiles[MAX_EVENTS];
	u32 nr_profiles;
	const struct output_options *options;
	char *const *sides;
	bool absolute;
};

void page_write(FILE *out, const struct page *page);

/* @lines has the u32 numbers of the lines that samples or the starts of functions are on. */
struct page_file {
	const char *name;
	const struct source_file *source;
	GArray *lines;
};

/**
 * struct packed_page - the samples of a page, as assets/model.js unpacks them
 * @bytes: sites, frames, stacks and rows, as varints
 * @labels: which the sites refer to
 * @threads: of struct thread *, which the rows refer to
 * @files: of struct page_file
 * @sources: owns their text
 * @slice_length: in nanoseconds
 */
struct packed_page {
	GByteArray *bytes;
	struct labels *labels;
	GPtrArray *threads;
	GArray *files;
	struct sources *sources;
	u64 slice_length;
};

void page_pack(struct packed_page *packed, const struct page *page);
void packed_page_clear(struct packed_page *packed);

#endif /* _STACKPROF_HTML_H */
