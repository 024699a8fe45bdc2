// SPDX-License-Identifier: GPL-2.0
#include "tools/cmd/capture.h"
#include "tools/cmd/commands.h"

int cmd_record(int argc, char **argv)
{
	g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof(struct cli_option));
	struct capture_options capture = CAPTURE_INIT;
	const struct cli_option rotation[] = {
		{ 0, "rotate", "SECONDS", "start a new file this often, with the time in its name",
		  cli_duration, &capture.rotate },
		{ 0, "keep", "N", "with --rotate, remove all but the newest N files", cli_u32,
		  &capture.keep, 1 },
	};
	struct cli_command cli = {
		.name = "stackprof record",
		.synopsis = "[OPTION...] [-- COMMAND...]",
		.description =
			"Sample COMMAND, with its threads and children, and exit with its status.\n"
			"With -a, -p, -t, -u, -C or --cgroup, sample those while COMMAND runs.\n"
			"With no COMMAND and no target, sample everything until Ctrl-C.\n",
		.examples = "stackprof record -- python3 job.py\n"
			    "stackprof record -p nginx -d 30s -o profile.html\n"
			    "stackprof record -e cpu-clock -e page-faults/period=1/ -- make\n"
			    "stackprof record --wall -p 1234 -d 5\n"
			    "stackprof record --alloc -- ./server\n"
			    "stackprof record -a -e syscalls:sys_enter_fsync -e uprobe:libc:fork\n"
			    "stackprof record -a -F 99 --rotate 60 --keep 10 -o cpu.pb.gz\n",
		.runs_command = true,
	};
	char **command;

	request_source_options(&capture.request, options);
	capture_common_options(&capture, options);
	g_array_append_vals(options, rotation, ARRAY_SIZE(rotation));
	feeder_options_add(&capture.feeder, options);
	cli.options = (const struct cli_option *)options->data;
	command = cli_parse(&cli, argc, argv);

	if (capture.keep && !capture.rotate)
		cli_usage_error("--keep needs --rotate");
	if (capture.rotate && capture.rotate < NSEC_PER_SEC)
		cli_usage_error("--rotate must be at least 1 second");
	if (capture.rotate && !strcmp(capture.path, "-"))
		cli_usage_error("--rotate needs a file name for -o");
	feeder_options_check(&capture.feeder);
	return capture_run(&capture, command);
}
