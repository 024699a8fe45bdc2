// SPDX-License-Identifier: GPL-2.0
#include "tools/base/cli.h"
#include "tools/base/suggest.h"
#include "tools/cmd/commands.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "record", cmd_record, "sample a command, some processes or the whole machine" },
	{ "count", cmd_count, "count the calls of kernel functions exactly" },
	{ "report", cmd_report, "show a recording as text, a flame graph and more" },
	{ "annotate", cmd_annotate, "show a function's lines and instructions, with their shares" },
	{ "script", cmd_script, "print each sample of a recording, as perf script does" },
	{ "top", cmd_top, "show the hottest functions, live" },
	{ "diff", cmd_diff, "compare two recordings" },
	{ "list", cmd_list, "show the events that this machine can sample on" },
	{ "push", cmd_push, "send recordings to an OpenTelemetry Collector or Pyroscope" },
	{ "doctor", cmd_doctor, "check that this machine can be profiled" },
	{ "table", cmd_table, "compile unwind tables ahead of time" },
	{}
};

static char **parse_own_options(int argc, char **argv)
{
	g_autoptr(GString) about = g_string_new(NULL);
	struct cli_command cli = {
		.name = "stackprof",
		.synopsis = "COMMAND [OPTION...]",
		.examples = "stackprof record -o profile.html -- make\n"
			    "stackprof record -a -d 10 && stackprof report\n"
			    "stackprof record --help\n",
		.runs_command = true,
	};

	g_string_append(about, "Profile unmodified programs and the kernel, with whole stacks.\n");
	g_string_append(about, "\nCommands:\n");
	for (const struct command *command = commands; command->name; command++)
		g_string_append_printf(about, "  %-10s%s\n", command->name, command->summary);
	cli.description = about->str;
	return cli_parse(&cli, argc, argv);
}

int main(int argc, char **argv)
{
	char **words = parse_own_options(argc, argv);
	struct suggestion suggestion = {};

	if (!words[0])
		cli_usage_error("no command given");
	/* "help record" is "record --help", and neither --help returns. */
	if (!strcmp(words[0], "help") && words[1]) {
		words[0] = words[1];
		words[1] = "--help";
	} else if (!strcmp(words[0], "help")) {
		parse_own_options(2, (char *[]){ argv[0], "--help", NULL });
	}
	suggestion.typed = words[0];
	for (const struct command *command = commands; command->name; command++) {
		if (!strcmp(words[0], command->name))
			return cli_finish(command->run(g_strv_length(words), words));
		suggestion_offer(&suggestion, command->name);
	}
	cli_usage_error("unknown command '%s'%s", words[0], suggestion_text(&suggestion, ""));
}
