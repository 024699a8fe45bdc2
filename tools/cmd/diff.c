// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/base/cli.h"
#include "tools/base/text.h"
#include "tools/cmd/commands.h"
#include "tools/input/input.h"
#include "tools/sink/compare.h"
#include "tools/sink/outfile.h"

#define DEFAULT_MIN_PERCENT	0.1

enum { DIFF_TEXT, DIFF_SVG };
static const char *const diff_formats[] = { "text", "svg", NULL };

struct job {
	struct input inputs[NR_SIDES];
	struct profile profiles[NR_SIDES];
	struct output_options options;
	const char *destination;
	bool absolute;
};

static void parse(struct job *job, int argc, char **argv)
{
	struct output_options *options = &job->options;
	const char *sysroot = NULL, *event = NULL;
	int format = -1, order = -1;
	const struct cli_option table[] = {
		{ 'o', "output", "FILE", "write FILE; .svg picks the flame graph", cli_string,
		  .value = &job->destination },
		{ 'f', "format", "FORMAT", "'text' or 'svg'", cli_choice, .value = &format,
		  .choices = diff_formats },
		{ 'e', "event", "EVENT", "of several events, compare this one, not the first",
		  cli_string, .value = &event },
		{ 0, "absolute", NULL, "compare amounts, not shares: for runs of the same work",
		  cli_flag, .value = &job->absolute },
		{ 0, "order", "ORDER", "start stacks at the 'caller' or the 'callee'", cli_choice,
		  .value = &order, .choices = order_names },
		{ 0, "inline", NULL, "show inlined functions", cli_flag,
		  .value = &options->inlined },
		{ 0, "lines", NULL, "show the file and line of each frame", cli_flag,
		  .value = &options->lines },
		{ 0, "frames", "WHICH", "'mixed', a language's ('runtime'), or 'native'", cli_choice,
		  .value = &options->view, .choices = view_names },
		{ 0, "min-percent", "N", "in text, leave out changes under N% (0.1)", cli_percent,
		  .value = &options->min_percent },
		{ 0, "sysroot", "DIR", "where the files of a raw stream or trace.dat are",
		  cli_string, .value = &sysroot },
		{}
	};
	const struct cli_command command = {
		.name = "stackprof diff",
		.synopsis = "[OPTION...] BEFORE AFTER",
		.description = "Compare two recordings, with what grew most first.\n",
		.examples = "stackprof diff stackprof.data.old stackprof.data\n"
			"stackprof diff -o change.svg before.data after.data\n",
		.options = table,
		.max_operands = NR_SIDES,
	};
	char **operands = cli_parse(&command, argc, argv);

	if (g_strv_length(operands) != NR_SIDES)
		cli_usage_error("two recordings are needed, BEFORE and AFTER");
	options->callee_order = order == ORDER_CALLEE;
	options->format = format == DIFF_SVG ? FORMAT_SVG : format == DIFF_TEXT ? FORMAT_TEXT :
			  format_for_path(job->destination, FORMAT_TEXT);
	if (options->format != FORMAT_TEXT && options->format != FORMAT_SVG)
		cli_usage_error("diff writes text or svg, not %s", format_names[options->format]);
	for (int side = 0; side < NR_SIDES; side++) {
		job->inputs[side] = (struct input){ operands[side], sysroot, profile_add,
						    &job->profiles[side], true, event, true };
		profile_init(&job->profiles[side], &job->inputs[side].metadata, BY_COMM);
		job->profiles[side].view = options->view;
	}
}

static bool are_comparable(const struct event *a, const struct event *b)
{
	return a->unit == b->unit && a->off_cpu == b->off_cpu &&
	       (a->unit != WEIGHT_EVENTS || !strcmp(a->name, b->name));
}

static bool read_both(struct job *job, GError **error)
{
	const struct input *before = &job->inputs[BEFORE], *after = &job->inputs[AFTER];

	for (int side = 0; side < NR_SIDES; side++) {
		if (!input_read(&job->inputs[side], error))
			return false;
		if (!job->profiles[side].totals.weight)
			return fail(error, "%s has no samples", job->inputs[side].path);
		job->profiles[side].totals.losses = *job->inputs[side].losses;
	}
	if (metadata_get(&before->metadata, OTHER_EVENTS))
		notice("%s", metadata_get(&before->metadata, OTHER_EVENTS));
	return are_comparable(before->metadata.events, after->metadata.events) ||
	       fail(error, "%s measured %s, but %s measured %s", before->path,
		    before->metadata.events->name, after->path, after->metadata.events->name);
}

static bool write_comparison(const struct job *job, GError **error)
{
	g_autofree char *before = text_printable(job->inputs[BEFORE].path);
	g_autofree char *after = text_printable(job->inputs[AFTER].path);
	struct comparison comparison = { { &job->profiles[BEFORE], &job->profiles[AFTER] },
					 { before, after }, &job->options, job->absolute };
	struct outfile *file = outfile_create(job->destination, error);

	if (!file)
		return false;
	if (job->options.format == FORMAT_SVG)
		comparison_write_svg(file->stream, &comparison);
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
		input_clear(&job.inputs[side]);
	}
	return done ? EXIT_SUCCESS : cli_failure(error);
}
