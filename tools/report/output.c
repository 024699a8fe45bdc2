// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "lib/error.h"
#include "lib/recording/outfile.h"
#include "lib/recording/recording.h"
#include "report/format.h"
#include "report/script.h"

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

/* Formats with no @write take samples as they come. Those that hold addresses are private. */
static const struct format {
	bool (*write)(const struct report *report, GError **error);
	const char *suffix;
	enum profile_detail detail;
	bool private;
	bool binary;
} formats[NR_FORMATS] = {
	[FORMAT_TEXT] = { .write = write_text },
	[FORMAT_SCRIPT] = { .private = true },
	[FORMAT_FOLDED] = { .write = write_folded },
	[FORMAT_STATS] = { .write = write_stats },
	[FORMAT_SVG] = { .write = write_svg, .suffix = ".svg" },
	[FORMAT_HTML] = { .write = write_html, .suffix = ".html", .detail = BY_THREAD_AND_TIME },
	[FORMAT_PPROF] = { .write = write_pprof, .suffix = ".pb.gz", .detail = BY_THREAD,
			   .private = true, .binary = true },
	[FORMAT_GMON] = { .write = write_gmon, .private = true, .binary = true },
	[FORMAT_RECORDING] = { .private = true, .binary = true },
};

struct output {
	struct output_options options;
	struct outfile *file;
	struct recorder *recorder;
	struct profile profile;
};

enum format_id format_for_path(const char *path, enum format_id otherwise)
{
	g_autofree char *lower = g_ascii_strdown(path, -1);

	for (int id = 0; id < NR_FORMATS; id++)
		if (formats[id].suffix && g_str_has_suffix(lower, formats[id].suffix))
			return id;
	return otherwise;
}

static bool start(struct output *output, const char *path, GError **error)
{
	const struct format *format = &formats[output->options.format];
	int fd;

	output->file = outfile_create(path, format->private ? 0600 : 0666, error);
	if (!output->file)
		return false;
	fd = fileno(output->file->stream);
	if (format->binary && isatty(fd))
		return fail(error, "the %s format is not for a terminal: name a file with -o",
			    format_names[output->options.format]);
	if (output->options.format != FORMAT_RECORDING)
		return true;
	output->recorder = recorder_new(fd, output->file->path, output->profile.metadata, error);
	return output->recorder;
}

struct output *output_open(const char *path, const struct output_options *options,
			   const struct metadata *metadata, GError **error)
{
	struct output *output = g_new0(struct output, 1);

	output->options = *options;
	profile_init(&output->profile, metadata, formats[options->format].detail);
	if (!start(output, path, error))
		g_clear_pointer(&output, output_abandon);
	return output;
}

bool output_add(void *context, const struct named_sample *sample, GError **error)
{
	struct output *output = context;

	if (formats[output->options.format].write)
		return profile_add(&output->profile, sample, error);
	totals_add(&output->profile.totals, sample);
	if (output->recorder)
		return recorder_add(output->recorder, sample, error);
	script_print(output->file->stream, sample, output->profile.metadata->event,
		     &output->options);
	return !ferror(output->file->stream) || outfile_flush(output->file, error);
}

bool output_flush(struct output *output, const struct losses *losses, GError **error)
{
	output->profile.totals.losses = *losses;
	if (!output->recorder)
		return outfile_flush(output->file, error);
	return recorder_flush(output->recorder, losses, error) &&
	       outfile_publish(output->file, true, error);
}

const struct totals *output_totals(const struct output *output)
{
	return &output->profile.totals;
}

void report_tree(const struct report *report, struct tree *tree, bool merge)
{
	for_each_row(report->profile) {
		struct path path = row_path(report->labels, row);

		if (report->options->callee_order)
			path_invert(path);
		if (merge)
			path_merge(path);
		tree_add(tree, path, row->weight);
	}
}

static bool write_report(struct output *output, GError **error)
{
	struct report report = { output->file->stream, &output->profile, &output->options,
				 labels_new(output->options.inlined) };
	bool written = formats[output->options.format].write(&report, error);

	labels_free(report.labels);
	return written;
}

bool output_close(struct output *output, const struct losses *losses, GError **error)
{
	bool done = true;

	output->profile.totals.losses = *losses;
	if (output->recorder)
		done = recorder_finish(output->recorder, losses, error);
	else if (formats[output->options.format].write)
		done = write_report(output, error);
	done = done && outfile_finish(g_steal_pointer(&output->file), output->recorder, error);
	output_abandon(output);
	return done;
}

void output_abandon(struct output *output)
{
	if (!output)
		return;
	recorder_free(output->recorder);
	outfile_discard(output->file);
	profile_clear(&output->profile);
	g_free(output);
}
