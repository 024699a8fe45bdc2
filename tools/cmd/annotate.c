// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/cmd/commands.h"
#include "tools/cmd/selection.h"
#include "tools/sink/annotate.h"

static void parse(struct selection *selection, struct annotate_options *options, int argc,
		  char **argv)
{
	g_autoptr(GArray) table = g_array_new(TRUE, TRUE, sizeof(struct cli_option));
	const struct cli_option own[] = {
		{ 'i', "input", "FILE", "read FILE (stackprof.data); - is standard input",
		  cli_strings, &selection->paths },
		{ 0, "all", NULL, "show long stretches without samples too", cli_flag,
		  &options->all },
		{ 0, "binary", "FILE", "a copy of the program, library or vmlinux that ran",
		  cli_strings, &options->binaries },
		{ 0, "source-dir", "DIR", "look for source files here first", cli_strings,
		  &options->output.source_folders },
		{ 0, "stdio", NULL, "ignored: the output is always text", cli_ignore },
	};
	struct cli_command command = {
		.name = "stackprof annotate",
		.synopsis = "[OPTION...] FUNCTION",
		.description =
			"Show the source and the instructions of a function, with the share of each.\n"
			"FUNCTION is a name, with or without its class or package, or a glob.\n",
		.examples = "stackprof annotate parse_line\n"
			    "stackprof annotate --source-dir ~/src/shop Cart.total\n"
			    "stackprof annotate --binary vmlinux tcp_sendmsg\n",
		.max_operands = 1,
	};

	g_array_append_vals(table, own, ARRAY_SIZE(own));
	selection_options(selection, table);
	command.options = (const struct cli_option *)table->data;
	options->function = *cli_parse(&command, argc, argv);
	if (!options->function || !*options->function)
		cli_usage_error("no FUNCTION given");
	selection_check(selection);
	options->output.sysroot = selection->input.sysroot;
}

int cmd_annotate(int argc, char **argv)
{
	struct selection selection = { .input = { .progress = true, .one_event = true } };
	struct annotate_options options = {};
	g_autoptr(GError) error = NULL;
	struct profile profile;
	bool done;

	parse(&selection, &options, argc, argv);
	profile_init(&profile, &selection.input.metadata, BY_COMM);
	profile.view = VIEW_ALL;
	done = selection_read(&selection, profile_add, &profile, &error);
	profile.totals.losses = *selection.input.losses;
	done = done && annotate(stdout, &profile, &options, &error);
	profile_clear(&profile);
	selection_clear(&selection);
	g_clear_pointer(&options.binaries, g_ptr_array_unref);
	g_clear_pointer(&options.output.source_folders, g_ptr_array_unref);
	return done ? EXIT_SUCCESS : cli_failure(error);
}
