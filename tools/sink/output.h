/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where named samples go: a recording, or a report in some format.
 *
 * Nothing is replaced until the file is complete, or output_flush() is called. From then
 * on the file is kept up to date, so that a crash loses little, and the one that it
 * replaced is kept as NAME.old.
 * To rotate: output_close(), catalog_drop_stacks() or catalog_reset(), output_open().
 */
#ifndef _STACKPROF_OUTPUT_H
#define _STACKPROF_OUTPUT_H

#include "tools/model/metadata.h"
#include "tools/model/totals.h"
#include "tools/model/view.h"
#include "tools/sink/object.h"

enum format_id {
	FORMAT_TEXT,
	FORMAT_SCRIPT,
	FORMAT_FOLDED,
	FORMAT_STATS,
	FORMAT_SVG,
	FORMAT_HTML,
	FORMAT_PPROF,
	FORMAT_GMON,
	FORMAT_RECORDING,
	NR_FORMATS
};

/* By enum format_id, ending with NULL. */
extern const char *const format_names[];

/* For --order, ending with NULL. */
enum { ORDER_CALLER, ORDER_CALLEE };
extern const char *const order_names[];

/*
 * The format that the end of a file's name asks for, or else @otherwise. Exits with a usage
 * error if it asks for one that we do not write.
 */
enum format_id format_for_path(const char *path, enum format_id otherwise);

/* Whether it can hold more than one event. */
bool format_has_events(enum format_id format);

/* Whether it can start stacks with groups. */
bool format_has_groups(enum format_id format);

/**
 * struct output_options - how to write; all but @format may be zero
 * @format: see format_for_path()
 * @callee_order: stacks start at the leaf, as they otherwise do only in the script
 * @script_from_root: the script, unlike that of perf, starts each stack at its root
 * @inlined: show inlined functions
 * @lines: show the file and line of each frame
 * @view: enum view. A recording has all frames, and gmon the native ones
 * @by: NULL, or the keys whose groups stand in for the names of threads; see groups.h
 * @function: a glob; the text report shows the callers and callees of what it matches
 * @object: what gmon is about; NULL for the program that has the most samples
 * @sysroot: the root under which binaries, debug files and sources are looked for
 * @source_folders: of strings: where to look for sources first; or NULL
 * @no_source: the page holds no source text
 * @not_before: no sample starts before this time
 * @min_percent: smallest share that the text report shows
 */
struct output_options {
	enum format_id format;
	bool callee_order;
	bool script_from_root;
	bool inlined;
	bool lines;
	int view;
	char **by;
	const char *function;
	const struct object *object;
	const char *sysroot;
	GPtrArray *source_folders;
	bool no_source;
	u64 not_before;
	double min_percent;
};

struct output;

/*
 * @path may be "-" or a device. @metadata must last as long as the output,
 * and have only one event unless the format holds more.
 */
struct output *output_open(const char *path, const struct output_options *options,
			   const struct metadata *metadata, GError **error);

/* A sample_fn. All samples must come from one catalog, which must outlast the output. */
bool output_add(void *output, const struct named_sample *sample, GError **error);

/* Call once sampling has started, then about every second. @losses are sums, by event. */
bool output_flush(struct output *output, const struct losses *losses, GError **error);

/* As recorder_forget(). False for a report, which needs all its stacks until it is closed. */
bool output_forget(struct output *output, bool frames_too);

/* By event, of the samples added so far, with the losses of the last flush. */
const struct totals *output_totals(const struct output *output, u32 event);

/* Completes the file, and frees @output whether that works or not. */
bool output_close(struct output *output, const struct losses *losses, GError **error);

/* Frees @output, which may be NULL. Only what was flushed stays. */
void output_abandon(struct output *output);

#endif /* _STACKPROF_OUTPUT_H */
