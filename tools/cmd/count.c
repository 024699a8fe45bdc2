// SPDX-License-Identifier: GPL-2.0
#include "tools/cmd/capture.h"
#include "tools/cmd/commands.h"

int cmd_count(int argc, char **argv)
{
	g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof(struct cli_option));
	struct capture_options capture = CAPTURE_INIT;
	g_autoptr(GString) globs = NULL;
	const struct cli_option functions = {
		'f', "functions", "GLOB", "the kernel functions to count; it may be repeated",
		cli_words, &globs
	};
	struct cli_command cli = {
		.name = "stackprof count",
		.synopsis = "--functions GLOB [OPTION...] [-- COMMAND...]",
		.description =
			"Count every call of some kernel functions, by caller, into a recording.\n"
			"Targets are chosen as for stackprof record.\n",
		.examples = "stackprof count --functions 'vfs_*' -- make\n"
			    "stackprof count --functions 'tcp_*' -a -d 10 && stackprof report\n",
		.runs_command = true,
	};
	char **command;

	g_array_append_val(options, functions);
	capture_common_options(&capture, options);
	cli.options = (const struct cli_option *)options->data;
	command = cli_parse(&cli, argc, argv);

	if (!globs)
		cli_usage_error("--functions is required");
	capture.request.functions = globs->str;
	return capture_run(&capture, command);
}
