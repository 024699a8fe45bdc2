// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/base/cli.h"
#include "tools/base/text.h"
#include "tools/cmd/commands.h"
#include "tools/session/diagnose.h"

static const struct cli_command doctor_command = {
	.name = "stackprof doctor",
	.synopsis = "[OPTION...]",
	.description = "Check that this machine can be profiled, and say how to cure faults.\n"
		       "Changes nothing. Exits with 1 if a check fails; warnings do not count.\n",
	.examples = "sudo stackprof doctor\n",
};

static void print_result(enum verdict verdict, const char *name, const char *text)
{
	static const char *const words[] = {
		[VERDICT_OK] = "ok", [VERDICT_WARN] = "warn", [VERDICT_FAIL] = "FAIL",
	};
	g_autofree char *line = text_printable(text);

	printf("%-6s%-16s%s\n", words[verdict], name, line);
}

/* Only the module itself can tell its version, and whether it lets us in. */
static bool try_control_file(void)
{
	g_autoptr(GError) error = NULL;
	int fd = module_open_control(&error);

	if (fd < 0) {
		print_result(VERDICT_FAIL, "control file", error->message);
		return false;
	}
	close(fd);
	print_result(VERDICT_OK, "control file", "the module matches these tools");
	return true;
}

int cmd_doctor(int argc, char **argv)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const struct check *check;
	struct machine machine;
	bool healthy = true;

	cli_parse(&doctor_command, argc, argv);
	machine_read(&machine, "");
	for (check = machine_checks; check->name; check++) {
		enum verdict verdict = check->run(&machine, text);

		print_result(verdict, check->name, text->str);
		healthy &= verdict != VERDICT_FAIL;
	}
	if (healthy && machine.loaded)
		healthy = try_control_file();
	machine_release(&machine);
	return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}
