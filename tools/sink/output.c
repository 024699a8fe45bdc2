// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "tools/base/cli.h"
#include "tools/base/clock.h"
#include "tools/sink/format.h"
#include "tools/sink/groups.h"
#include "tools/sink/outfile.h"
#include "tools/sink/recorder.h"
#include "tools/sink/script.h"

const char *const format_names[NR_FORMATS + 1] = {
	[FORMAT_TEXT] = "text",
	[FORMAT_SCRIPT] = "script",
	[FORMAT_FOLDED] = "folded",
	[FORMAT_STATS] = "stats",
	[FORMAT_SVG] = "svg",
	[FORMAT_HTML] = "html",
	[FORMAT_PPROF] = "pprof",
	[FORMAT_GMON] = "gmon",
	[FORMAT_RECORDING] = "recording",
};

const char *const order_names[] = { [ORDER_CALLER] = "caller", [ORDER_CALLEE] = "callee", NULL };

/* Formats with no @write take samples as they come. */
static const struct format {
	bool (*write)(const struct report *report, GError **error);
	enum profile_detail detail;
	bool binary;
	bool has_events;
	bool has_groups;
} formats[NR_FORMATS] = {
	[FORMAT_TEXT] = { .write = write_text, .has_groups = true },
	[FORMAT_SCRIPT] = { .has_events = true },
	[FORMAT_FOLDED] = { .write = write_folded, .has_groups = true },
	[FORMAT_STATS] = { .write = write_stats },
	[FORMAT_SVG] = { .write = write_svg, .has_groups = true },
	[FORMAT_HTML] = { write_html, BY_THREAD_AND_TIME, .has_events = true, .has_groups = true },
	[FORMAT_PPROF] = { write_pprof, BY_THREAD, .binary = true, .has_events = true },
	[FORMAT_GMON] = { .write = write_gmon, .binary = true },
	[FORMAT_RECORDING] = { .binary = true, .has_events = true },
};

static const struct {
	const char *suffix;
	enum format_id format;
} suffixes[] = {
	{ ".html", FORMAT_HTML }, { ".htm", FORMAT_HTML }, { ".svg", FORMAT_SVG },
	{ ".pb.gz", FORMAT_PPROF }, { ".pprof", FORMAT_PPROF }, { ".folded", FORMAT_FOLDED },
	{ ".collapsed", FORMAT_FOLDED }, { ".data", FORMAT_RECORDING },
};

static const char *const foreign_suffixes[] = {
	".json", ".xml", ".csv", ".yaml", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".dot", ".jfr",
	".cpuprofile", ".speedscope", ".pb", ".gz", ".xz", ".zst", ".bz2", ".zip",
};

/*
 * A report is written anew each time that it is brought up to date. So the pause is at
 * least this part of its age, and this many times what the last writing took.
 */
#define AGE_PER_PAUSE		4
#define PAUSE_PER_WRITING	20

/**
 * struct output - one file
 * @options: how to write it
 * @path: where
 * @file: NULL while a report is being kept up to date, which takes a new file each time
 * @recorder: for a recording
 * @metadata: the caller's
 * @profiles: by event, for a report; for the others, only their totals
 * @timeline_start: which those share
 * @began: when a report was first flushed
 * @next_save: when it is next brought up to date
 * @saved: that has been done before
 */
struct output {
	struct output_options options;
	char *path;
	struct outfile *file;
	struct recorder *recorder;
	const struct metadata *metadata;
	struct profile profiles[MAX_EVENTS];
	u64 timeline_start;
	u64 began;
	u64 next_save;
	bool saved;
};

enum format_id format_for_path(const char *path, enum format_id otherwise)
{
	g_autofree char *lower = g_ascii_strdown(path, -1);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (g_str_has_suffix(lower, suffixes[i].suffix))
			return suffixes[i].format;
	for (size_t i = 0; i < ARRAY_SIZE(foreign_suffixes); i++)
		if (g_str_has_suffix(lower, foreign_suffixes[i]))
			cli_usage_error("-o: stackprof writes no %s files; it writes %s",
					foreign_suffixes[i],
					".html, .svg, .pb.gz, .folded and .data");
	return otherwise;
}

bool format_has_events(enum format_id format)
{
	return formats[format].has_events;
}

bool format_has_groups(enum format_id format)
{
	return formats[format].has_groups;
}

static bool start(struct output *output, const char *path, GError **error)
{
	const struct format *format = &formats[output->options.format];
	int fd;

	output->file = outfile_create(path, error);
	if (!output->file)
		return false;
	fd = fileno(output->file->stream);
	if (format->binary && isatty(fd))
		return fail(error, "the %s format is not for a terminal: name a file with -o",
			    format_names[output->options.format]);
	if (output->options.format != FORMAT_RECORDING)
		return true;
	output->recorder = recorder_new(fd, output->file->path, output->metadata, error);
	return output->recorder;
}

struct output *output_open(const char *path, const struct output_options *options,
			   const struct metadata *metadata, GError **error)
{
	const enum view view = options->format == FORMAT_GMON ? VIEW_NATIVE :
			       options->format == FORMAT_HTML ? VIEW_ALL : options->view;
	struct output *output = g_new0(struct output, 1);

	output->options = *options;
	output->path = g_strdup(path);
	output->metadata = metadata;
	/* A wait can start long before the first sample. */
	if (metadata_has_waits(metadata))
		output->timeline_start = MAX(metadata->origin, options->not_before);
	for (u32 i = 0; i < MAX_EVENTS; i++) {
		profile_init(&output->profiles[i], metadata, formats[options->format].detail);
		output->profiles[i].event += i;
		output->profiles[i].view = view;
		output->profiles[i].by = options->by;
		output->profiles[i].timeline_start = &output->timeline_start;
	}
	if (!start(output, path, error))
		g_clear_pointer(&output, output_abandon);
	return output;
}

static __attribute_noinline__ bool print(struct output *output, const struct named_sample *sample,
					 GError **error)
{
	script_print(output->file->stream, sample, output->metadata->events[sample->event].name,
		     &output->options);
	return !ferror(output->file->stream) || outfile_flush(output->file, error);
}

bool output_add(void *context, const struct named_sample *sample, GError **error)
{
	struct output *output = context;
	struct profile *profile = &output->profiles[sample->event];

	if (!output->recorder && formats[output->options.format].write)
		return profile_add(profile, sample, error);
	totals_add(&profile->totals, sample);
	return output->recorder ? recorder_add(output->recorder, sample, error) :
				  print(output, sample, error);
}

bool output_forget(struct output *output, bool frames_too)
{
	if (output->recorder)
		recorder_forget(output->recorder, frames_too);
	return output->recorder;
}

const struct totals *output_totals(const struct output *output, u32 event)
{
	return &output->profiles[event].totals;
}

/* Returns whether there is any sample. */
static bool set_losses(struct output *output, const struct losses *losses)
{
	bool any = false;

	for (u32 i = 0; i < output->metadata->nr_events; i++) {
		output->profiles[i].totals.losses = losses[i];
		any |= output->profiles[i].totals.samples;
	}
	return any;
}

void report_tree(const struct report *report, struct tree *tree)
{
	for_each_row(report->profile) {
		struct path path = row_path(report->labels, row);

		if (report->options->callee_order)
			path_invert(path);
		tree_add(tree, path, row->weight);
	}
}

static bool check_keys(const struct output *output, GError **error)
{
	g_autoptr(GPtrArray) threads = g_ptr_array_new();

	for (u32 i = 0; output->options.by && i < output->metadata->nr_events; i++)
		for (const struct thread_weight *each = profile_thread(&output->profiles[i], 0);
		     each; each = profile_thread(&output->profiles[i], each->thread->id + 1))
			g_ptr_array_add(threads, (void *)each->thread);
	return groups_check_keys(output->metadata, threads, output->options.by, error);
}

static bool write_report(struct output *output, struct outfile *file, GError **error)
{
	struct report report = { file->stream, output->profiles, &output->options,
				 labels_new(output->options.inlined, output->options.lines) };
	bool written;

	labels_group_by(report.labels, output->metadata, output->options.by);
	written = check_keys(output, error) &&
		  formats[output->options.format].write(&report, error);
	labels_free(report.labels);
	return written;
}

/* Writes all that there is so far into a new file. */
static bool save_as(struct output *output, const char *path, GError **error)
{
	struct outfile *file = outfile_create(path, error);

	if (!file)
		return false;
	if (output->recorder ? !outfile_copy(output->file, file, error) :
			       !write_report(output, file, error)) {
		outfile_discard(file);
		return false;
	}
	if (!outfile_finish(file, !output->saved, error))
		return false;
	output->saved = true;
	return true;
}

/* A folder that is gone may be back by the end. */
static bool update_report(struct output *output, bool has_samples, GError **error)
{
	const u64 now = monotonic_now();
	GError *failure = NULL;
	u64 end;

	if (output->file) {
		g_clear_pointer(&output->file, outfile_discard);
		output->began = now;
		return true;
	}
	if (now < output->next_save || !has_samples)
		return true;

	if (!save_as(output, output->path, &failure) && failure->code != ENOENT) {
		g_propagate_error(error, failure);
		return false;
	}
	g_clear_error(&failure);
	end = monotonic_now();
	output->next_save = end + MAX((end - output->began) / AGE_PER_PAUSE,
				      (end - now) * PAUSE_PER_WRITING);
	return true;
}

bool output_flush(struct output *output, const struct losses *losses, GError **error)
{
	const bool has_samples = set_losses(output, losses);

	if (output->recorder)
		return recorder_flush(output->recorder, losses, error) &&
		       outfile_publish(output->file, true, error);
	if (formats[output->options.format].write && (!output->file || output->file->temporary))
		return update_report(output, has_samples, error);
	return outfile_flush(output->file, error);
}

/* The profiled command may have removed the file, or its whole folder. */
static bool save_at_end(struct output *output, GError **error)
{
	g_autofree char *name = g_path_get_basename(output->path);
	g_autofree char *elsewhere = g_strdup_printf("%s/stackprof-%08x-%s", g_get_tmp_dir(),
						     g_random_int(), name);
	g_autoptr(GError) failure = NULL;

	if (save_as(output, output->path, &failure))
		return true;
	if (failure->code == ENOENT && save_as(output, elsewhere, NULL))
		return fail(error, "the folder of %s was removed, so it is saved as %s",
			    output->path, elsewhere);
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

bool output_close(struct output *output, const struct losses *losses, GError **error)
{
	bool done = true;

	set_losses(output, losses);
	if (output->recorder)
		done = recorder_finish(output->recorder, losses, error);
	else if (output->file && formats[output->options.format].write)
		done = write_report(output, output->file, error);

	if (done && (!output->file || outfile_was_removed(output->file)))
		done = save_at_end(output, error);
	else if (done)
		done = outfile_finish(g_steal_pointer(&output->file), output->recorder, error);
	output_abandon(output);
	return done;
}

void output_abandon(struct output *output)
{
	if (!output)
		return;
	recorder_free(output->recorder);
	outfile_discard(output->file);
	for (u32 i = 0; i < MAX_EVENTS; i++)
		profile_clear(&output->profiles[i]);
	g_free(output->path);
	g_free(output);
}
