// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/cmd/commands.h"
#include "tools/input/input.h"
#include "tools/sink/filter.h"
#include "tools/sink/outfile.h"
#include "tools/sink/output.h"

#define DEFAULT_MIN_PERCENT	0.5

struct job {
	struct input input;
	struct filter filter;
	struct object object;
	struct output_options options;
	const char *destination;
	struct output *output;
	u64 nr_read;
	u64 nr_kept;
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

static void parse(struct job *job, int argc, char **argv)
{
	struct output_options *options = &job->options;
	struct filter *filter = &job->filter;
	const char *object = NULL, *input = NULL;
	int format = -1, order = -1;
	u64 link_address = 0;
	const struct cli_option table[] = {
		{ 'i', "input", "FILE", "read FILE (stackprof.data); - is standard input",
		  cli_string, .value = &input },
		{ 'o', "output", "FILE", "write FILE, by its suffix: .html .svg .pb.gz .folded",
		  cli_string, .value = &job->destination },
		{ 'f', "format", "FORMAT", "see above", cli_choice, .value = &format,
		  .choices = format_names },
		{ 'e', "event", "EVENT", "of several events, show this one, not the first",
		  cli_string, .value = &job->input.event },
		{ 0, "order", "ORDER", "start stacks at the 'caller' or the 'callee'", cli_choice,
		  .value = &order, .choices = order_names },
		{ 0, "inline", NULL, "show inlined functions", cli_flag,
		  .value = &options->inlined },
		{ 0, "lines", NULL, "show the file and line of each frame", cli_flag,
		  .value = &options->lines },
		{ 0, "frames", "WHICH", "'mixed', a language's ('runtime'), or 'native'", cli_choice,
		  .value = &options->view, .choices = view_names },
		{ 0, "min-percent", "N", "in text, leave out what is under N% (0.5)", cli_percent,
		  .value = &options->min_percent },
		{ 'p', "pid", "PID,...", "only these processes", cli_list, .value = &filter->pids },
		{ 't', "tid", "TID,...", "only these threads", cli_list, .value = &filter->tids },
		{ 0, "comm", "NAME", "only threads of this name, which may be a glob", cli_string,
		  .value = &filter->comm },
		{ 0, "function", "GLOB", "only stacks through it; text shows its callers",
		  cli_string, .value = &filter->function },
		{ 0, "time", "FROM,TO", "only these seconds; +N counts from the start",
		  cli_time_range, .value = &filter->time },
		{ 0, "kernel", NULL, "only the kernel part of each stack", cli_flag,
		  .value = &filter->kernel },
		{ 0, "user", NULL, "only the user part of each stack", cli_flag,
		  .value = &filter->user },
		{ 0, "object", "FILE", "only stacks through FILE, a vmlinux or 'kernel'",
		  cli_string, .value = &object },
		{ 0, "link-address", "HEX", "for gmon, where the kernel's _stext was linked",
		  cli_link_address, .value = &link_address },
		{ 0, "sysroot", "DIR", "where the files of a raw stream or trace.dat are",
		  cli_string, .value = &job->input.sysroot },
		{}
	};
	const struct cli_command command = {
		.name = "stackprof report",
		.synopsis = "[OPTION...] [FILE]",
		.description = "Show a recording, or a trace.dat, in one of these formats:\n"
			"  text       the hottest functions and the call tree (default)\n"
			"  html, svg  flame graphs\n"
			"  script     each sample, as perf script prints it\n"
			"  folded     a line for each stack\n"
			"  stats      counts of whole, cut and lost samples\n"
			"  pprof      profile.proto, gzipped\n"
			"  gmon       gmon.out, for gprof\n"
			"  recording  a recording of the samples that were selected\n",
		.examples = "stackprof report -o profile.html\n"
			"stackprof report --function 'malloc*' --comm worker\n"
			"stackprof report --format folded --time +2,+5\n"
			"stackprof report --format gmon --object ./prog -o gmon.out\n",
		.options = table,
		.max_operands = 1,
	};
	char **operands = cli_parse(&command, argc, argv);

	if (input && *operands)
		cli_usage_error("unexpected argument '%s'", *operands);
	if (filter->kernel && filter->user)
		cli_usage_error("--kernel and --user exclude each other");
	if (link_address && g_strcmp0(object, "kernel"))
		cli_usage_error("--link-address needs --object kernel");

	job->input.path = input ?: *operands ?: "stackprof.data";
	options->format = format < 0 ? format_for_path(job->destination, FORMAT_TEXT) : format;
	job->input.one_event = !format_has_events(options->format);
	options->callee_order = order == ORDER_CALLEE;
	options->script_from_root = order == ORDER_CALLER;
	options->function = filter->function;
	options->sysroot = job->input.sysroot;
	filter->inlined = options->inlined;
	if (object) {
		object_init(&job->object, object);
		job->object.link_address = link_address ?: job->object.link_address;
		options->object = &job->object;
		/* gmon picks its own frames, and its rate comes from all the samples. */
		filter->object = options->format == FORMAT_GMON ? NULL : &job->object;
	}
}

/* Not before the first sample, since a recording starts with the input's metadata. */
static bool open_output(struct job *job, GError **error)
{
	if (!job->output)
		job->output = output_open(job->destination, &job->options, &job->input.metadata,
					  error);
	return job->output;
}

static bool take(void *context, const struct named_sample *sample, GError **error)
{
	struct named_sample selected = *sample;
	struct job *job = context;

	job->nr_read++;
	if (!open_output(job, error))
		return false;
	if (!filter_apply(&job->filter, &selected))
		return true;
	job->nr_kept++;
	return output_add(job->output, &selected, error);
}

static void note_selection(struct job *job)
{
	const char *others = metadata_get(&job->input.metadata, OTHER_EVENTS);
	const u64 kept = job->nr_kept;
	g_autofree char *note = g_strdup_printf("The filters kept %llu of %llu samples; %s", kept,
						job->nr_read, "shares are of those.");

	if (others && job->options.format != FORMAT_TEXT)
		notice("%s", others);
	if (kept < job->nr_read)
		metadata_set(&job->input.metadata, "selection", note);
	if (!kept && job->nr_read)
		notice("none of the %llu samples matches the filters", job->nr_read);
}

static bool run(struct job *job, GError **error)
{
	job->input.take = take;
	job->input.context = job;
	job->input.progress = job->options.format != FORMAT_SCRIPT ||
			      strcmp(job->destination, "-") != 0;
	if (!input_read(&job->input, error) || !open_output(job, error))
		return false;
	note_selection(job);
	return output_close(g_steal_pointer(&job->output), job->input.losses, error);
}

int cmd_report(int argc, char **argv)
{
	struct job job = { .destination = "-", .options.min_percent = DEFAULT_MIN_PERCENT };
	g_autoptr(GError) error = NULL;
	bool done;

	parse(&job, argc, argv);
	outfile_discard_on_signals();
	done = run(&job, &error);
	output_abandon(job.output);
	filter_clear(&job.filter);
	object_clear(&job.object);
	input_clear(&job.input);
	return done ? EXIT_SUCCESS : cli_failure(error);
}
