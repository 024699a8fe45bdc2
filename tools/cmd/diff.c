// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/base/cli.h"
#include "tools/base/text.h"
#include "tools/cmd/commands.h"
#include "tools/cmd/selection.h"
#include "tools/sink/compare.h"
#include "tools/sink/outfile.h"

#define DEFAULT_MIN_PERCENT	0.1

static const char *const diff_formats[] = { "text", "svg", "html", NULL };
static const enum format_id format_ids[] = { FORMAT_TEXT, FORMAT_SVG, FORMAT_HTML };

struct job {
	struct selection sides[NR_SIDES];
	struct profile profiles[NR_SIDES];
	struct output_options options;
	const char *destination;
	bool absolute;
};

/* getopt would move --vs away from the files around it, so an operand stands in for it. */
static const char divider[] = "vs";

static void take_operands(struct job *job, char **operands, bool has_times)
{
	const guint count = g_strv_length(operands);
	guint nr_dividers = 0;

	for (guint i = 0; i < count; i++)
		nr_dividers += operands[i] == divider;
	if (nr_dividers > 1 || (!nr_dividers && count > NR_SIDES))
		cli_usage_error("put one --vs between the files of BEFORE and those of AFTER");
	for (guint i = 0, side = BEFORE; i < count; i++) {
		if (operands[i] != divider)
			selection_add_path(&job->sides[side], operands[i]);
		if (operands[i] == divider || !nr_dividers)
			side = AFTER;
	}
	if (has_times && count == 1 && !nr_dividers)
		selection_add_path(&job->sides[AFTER], operands[0]);
	if (!job->sides[BEFORE].paths || !job->sides[AFTER].paths)
		cli_usage_error("two recordings are needed, BEFORE and AFTER");
}

static void parse(struct job *job, int argc, char **argv)
{
	g_autoptr(GArray) table = g_array_new(TRUE, TRUE, sizeof(struct cli_option));
	struct output_options *options = &job->options;
	struct time_range times[NR_SIDES] = {};
	int format = -1, order = -1;
	bool has_times = false;
	char **operands;
	const struct cli_option own[] = {
		{ 'o', "output", "FILE", "write FILE; .html and .svg pick flame graphs", cli_string,
		  &job->destination },
		{ 'f', "format", "FORMAT", "'text', 'html' or 'svg'", cli_choice, &format,
		  .choices = diff_formats },
		{ 0, "vs", NULL, "stands between the files of BEFORE and those of AFTER",
		  cli_ignore },
		{ 0, "before-time", "FROM,TO", "as --time, for BEFORE alone", cli_time_range,
		  &times[BEFORE] },
		{ 0, "after-time", "FROM,TO", "as --time, for AFTER alone", cli_time_range,
		  &times[AFTER] },
		{ 0, "absolute", NULL, "compare amounts, not shares: for runs of the same work",
		  cli_flag, &job->absolute },
		{ 0, "order", "ORDER", "start stacks at the 'caller' or the 'callee'", cli_choice,
		  &order, .choices = order_names },
		{ 0, "min-percent", "N", "in text, leave out changes under N% (0.1)", cli_percent,
		  &options->min_percent },
	};
	struct cli_command command = {
		.name = "stackprof diff",
		.synopsis = "[OPTION...] BEFORE... [--vs] AFTER...",
		.description =
			"Compare two recordings or sets of them, with what grew most first.\n",
		.examples = "stackprof diff stackprof.data.old stackprof.data\n"
			"stackprof diff -o change.html monday/*.data --vs tuesday/*.data\n"
			"stackprof diff --before-time 08:00,+1h --after-time 09:00,+1h /var/lib/stackprof\n",
		.max_operands = argc,
	};

	g_array_append_vals(table, own, ARRAY_SIZE(own));
	frame_options(options, table);
	source_options(options, table);
	selection_options(&job->sides[BEFORE], table);
	command.options = (const struct cli_option *)table->data;
	for (int i = 1; i < argc; i++)
		argv[i] = strcmp(argv[i], "--vs") ? argv[i] : (char *)divider;
	operands = cli_parse(&command, argc, argv);
	selection_check(&job->sides[BEFORE]);

	options->callee_order = order == ORDER_CALLEE;
	options->format = format < 0 ? format_for_path(job->destination, FORMAT_TEXT) :
			  format_ids[format];
	if (!g_strv_contains(diff_formats, format_names[options->format]))
		cli_usage_error("diff writes text, html or svg, not %s",
				format_names[options->format]);
	options->sysroot = job->sides[BEFORE].input.sysroot;
	job->sides[BEFORE].filter.inlined = options->inlined;
	job->sides[BEFORE].input.progress = true;
	job->sides[BEFORE].input.one_event = true;
	selection_copy(&job->sides[AFTER], &job->sides[BEFORE]);
	for (int side = 0; side < NR_SIDES; side++) {
		if (times[side].bounds[0].kind || times[side].bounds[1].kind) {
			job->sides[side].filter.time = times[side];
			has_times = true;
		}
		profile_init(&job->profiles[side], &job->sides[side].input.metadata, BY_COMM);
		job->profiles[side].view = options->format == FORMAT_HTML ? VIEW_ALL :
					   options->view;
	}
	take_operands(job, operands, has_times);
}

static bool are_comparable(const struct event *a, const struct event *b)
{
	return events_share_unit(a, b) &&
	       (a->unit == WEIGHT_NANOSECONDS || !strcmp(a->name, b->name));
}

static bool read_both(struct job *job, GError **error)
{
	const struct input *before = &job->sides[BEFORE].input, *after = &job->sides[AFTER].input;

	for (int side = 0; side < NR_SIDES; side++) {
		if (!selection_read(&job->sides[side], profile_add, &job->profiles[side], error))
			return false;
		if (!job->profiles[side].totals.weight)
			return fail(error, "%s has no samples", job->sides[side].input.path);
		job->profiles[side].totals.losses = *job->sides[side].input.losses;
	}
	if (metadata_get(&before->metadata, OTHER_EVENTS))
		notice("%s", metadata_get(&before->metadata, OTHER_EVENTS));
	return are_comparable(before->metadata.events, after->metadata.events) ||
	       fail(error, "%s measured %s, but %s measured %s", before->path,
		    before->metadata.events->name, after->path, after->metadata.events->name);
}

static bool write_comparison(const struct job *job, GError **error)
{
	g_autofree char *before = text_printable(job->sides[BEFORE].input.path);
	g_autofree char *after = text_printable(job->sides[AFTER].input.path);
	struct comparison comparison = { { &job->profiles[BEFORE], &job->profiles[AFTER] },
					 { before, after }, &job->options, job->absolute };
	struct outfile *file = outfile_create(job->destination, error);

	if (!file)
		return false;
	if (job->options.format == FORMAT_SVG)
		comparison_write_svg(file->stream, &comparison);
	else if (job->options.format == FORMAT_HTML)
		comparison_write_html(file->stream, &comparison);
	else
		comparison_write_table(file->stream, &comparison);
	return outfile_finish(file, false, error);
}

int cmd_diff(int argc, char **argv)
{
	struct job job = { .destination = "-", .options.min_percent = DEFAULT_MIN_PERCENT };
	g_autoptr(GError) error = NULL;
	bool done;

	parse(&job, argc, argv);
	outfile_discard_on_signals();
	done = read_both(&job, &error) && write_comparison(&job, &error);
	for (int side = 0; side < NR_SIDES; side++) {
		profile_clear(&job.profiles[side]);
		selection_clear(&job.sides[side]);
	}
	g_clear_pointer(&job.options.source_folders, g_ptr_array_unref);
	return done ? EXIT_SUCCESS : cli_failure(error);
}
