// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/cmd/commands.h"
#include "tools/cmd/selection.h"
#include "tools/sink/outfile.h"

#define DEFAULT_MIN_PERCENT	0.5

struct job {
	struct selection selection;
	struct object object;
	struct output_options options;
	const char *destination;
	struct output *output;
};

static bool cli_link_address(const struct cli_option *option, const char *text, GError **error)
{
	g_autofree char *hex = g_strstrip(g_ascii_strdown(text, -1));
	guint64 address;

	if (!g_ascii_string_to_unsigned(g_str_has_prefix(hex, "0x") ? hex + 2 : hex, 16, 1,
					G_MAXUINT64, &address, NULL))
		return fail(error, "'%s' is not an address in hex", text);
	*(u64 *)option->value = address;
	return true;
}

/* Returns the order that was asked for, or -1. */
static int parse(struct job *job, struct cli_command *command, GArray *table, int argc, char **argv)
{
	struct output_options *options = &job->options;
	struct selection *selection = &job->selection;
	int order = -1;
	const struct cli_option common[] = {
		{ 'i', "input", "FILE", "read FILE (stackprof.data); - is standard input",
		  cli_strings, &selection->paths },
		{ 'o', "output", "FILE", "write FILE, not standard output", cli_string,
		  &job->destination },
		{ 0, "order", "ORDER", "start stacks at the 'caller' or the 'callee'", cli_choice,
		  &order, .choices = order_names },
	};

	g_array_prepend_vals(table, common, ARRAY_SIZE(common));
	frame_options(options, table);
	selection_options(selection, table);
	command->synopsis = "[OPTION...] [FILE...]";
	command->options = (const struct cli_option *)table->data;
	command->max_operands = argc;
	for (char **path = cli_parse(command, argc, argv); *path; path++)
		selection_add_path(selection, *path);
	selection_check(selection);

	options->function = selection->filter.function;
	options->sysroot = selection->input.sysroot;
	selection->filter.inlined = options->inlined;
	return order;
}

/* Not before the first sample, since a recording starts with the input's metadata. */
static bool open_output(struct job *job, GError **error)
{
	if (job->output)
		return true;
	job->options.not_before = job->selection.filter.time.from;
	job->output = output_open(job->destination, &job->options, &job->selection.input.metadata,
				  error);
	return job->output;
}

static bool take(void *context, const struct named_sample *sample, GError **error)
{
	struct job *job = context;

	return open_output(job, error) && output_add(job->output, sample, error);
}

static bool write_report(struct job *job, GError **error)
{
	struct input *input = &job->selection.input;
	const enum format_id format = job->options.format;

	input->one_event = !format_has_events(format);
	input->progress = format != FORMAT_SCRIPT || strcmp(job->destination, "-") != 0;
	if (!selection_read(&job->selection, take, job, error) || !open_output(job, error))
		return false;
	if (metadata_get(&input->metadata, OTHER_EVENTS) && format != FORMAT_TEXT)
		notice("%s", metadata_get(&input->metadata, OTHER_EVENTS));
	return output_close(g_steal_pointer(&job->output), input->losses, error);
}

static int run(struct job *job)
{
	g_autoptr(GError) error = NULL;
	bool done;

	outfile_discard_on_signals();
	done = write_report(job, &error);
	output_abandon(job->output);
	selection_clear(&job->selection);
	object_clear(&job->object);
	g_strfreev(job->options.by);
	g_clear_pointer(&job->options.source_folders, g_ptr_array_unref);
	return done ? EXIT_SUCCESS : cli_failure(error);
}

int cmd_report(int argc, char **argv)
{
	g_autoptr(GArray) table = g_array_new(TRUE, TRUE, sizeof(struct cli_option));
	struct job job = { .destination = "-", .options.min_percent = DEFAULT_MIN_PERCENT };
	struct output_options *options = &job.options;
	const char *object = NULL;
	int format = -1, order;
	u64 link_address = 0;
	const struct cli_option own[] = {
		{ 'f', "format", "FORMAT", "see above; -o picks .html .svg .pb.gz .folded .data",
		  cli_choice, &format, .choices = format_names },
		{ 0, "by", "KEY,...", "group by unit, pod, container, cgroup, host or a label",
		  cli_group_keys, &options->by, .flags = CLI_REPEATS },
		{ 0, "min-percent", "N", "in text, leave out what is under N% (0.5)", cli_percent,
		  &options->min_percent },
		{ 0, "object", "FILE", "only stacks through FILE, a vmlinux or 'kernel'",
		  cli_string, &object },
		{ 0, "link-address", "HEX", "for gmon, where the kernel's _stext was linked",
		  cli_link_address, &link_address },
		{ 0, "stdio", NULL, "ignored: text is the default", cli_ignore },
		{ 0, "no-children", NULL, "ignored: functions are sorted by their own share",
		  cli_ignore },
		{ 'g', "stacks", NULL, "ignored: the call tree is always shown", cli_ignore },
		{ 0, "call-graph", "MODE", "ignored, like -g", cli_ignore, .flags = CLI_REPEATS },
	};
	struct cli_command command = {
		.name = "stackprof report",
		.description =
			"Show recordings, a folder of them, or a trace.dat, in one of these formats:\n"
			"  text       the hottest functions and lines, and the call tree (default)\n"
			"  html, svg  flame graphs\n"
			"  script     each sample, as perf script prints it\n"
			"  folded     a line for each stack\n"
			"  stats      counts of whole, cut and lost samples\n"
			"  pprof      profile.proto, gzipped\n"
			"  gmon       gmon.out, for gprof\n"
			"  recording  a recording of the samples that were selected\n",
		.examples = "stackprof report -o profile.html\n"
			"stackprof report --function 'malloc*' --comm worker\n"
			"stackprof report --by unit,comm --cgroup /system.slice\n"
			"stackprof report --time 09:00,09:30 /var/lib/stackprof\n"
			"stackprof report --format gmon --object ./prog -o gmon.out\n",
	};

	g_array_append_vals(table, own, ARRAY_SIZE(own));
	source_options(options, table);
	order = parse(&job, &command, table, argc, argv);
	if (link_address && g_strcmp0(object, "kernel"))
		cli_usage_error("--link-address needs --object kernel");
	options->format = format < 0 ? format_for_path(job.destination, FORMAT_TEXT) : format;
	if (options->by && !format_has_groups(options->format))
		cli_usage_error("--by is for text, folded, svg and html, not %s",
				format_names[options->format]);
	options->callee_order = order == ORDER_CALLEE;
	options->script_from_root = order == ORDER_CALLER;
	if (object) {
		object_init(&job.object, object);
		job.object.link_address = link_address ?: job.object.link_address;
		options->object = &job.object;
		/* gmon picks its own frames, and its rate comes from all the samples. */
		job.selection.filter.object = options->format == FORMAT_GMON ? NULL : &job.object;
	}
	return run(&job);
}

/* The Firefox Profiler tells perf's users to add "-F +pid". */
static bool cli_fields(const struct cli_option *option, const char *text, GError **error)
{
	const char *printed =
		"^\\+((comm|pid|tid|cpu|time|period|event|ip|sym|symoff|dso)(,\\+|$))+$";

	return g_regex_match_simple(printed, text, G_REGEX_RAW, 0) ||
	       fail(error, "the fields are fixed, so '%s' cannot be had", text);
}

int cmd_script(int argc, char **argv)
{
	g_autoptr(GArray) table = g_array_new(TRUE, TRUE, sizeof(struct cli_option));
	struct job job = { .destination = "-", .options.format = FORMAT_SCRIPT };
	const struct cli_option fields = {
		'F', "fields", "FIELDS", "ignored if it adds what is always there, such as +pid",
		cli_fields, .flags = CLI_REPEATS
	};
	struct cli_command command = {
		.name = "stackprof script",
		.description = "Print each sample, as perf script does.\n",
		.examples = "stackprof script | stackcollapse-perf.pl | flamegraph.pl >a.svg\n"
			"stackprof script --tid 1234 --time +2,+3\n",
	};

	g_array_append_val(table, fields);
	job.options.script_from_root = parse(&job, &command, table, argc, argv) == ORDER_CALLER;
	return run(&job);
}
