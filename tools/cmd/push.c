// SPDX-License-Identifier: GPL-2.0
/* The work is done by stackprof-push, so that no other command has to load libcurl. */
#include <unistd.h>

#include "tools/cmd/commands.h"
#include "tools/push/options.h"

int cmd_push(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *program = push_program(&error);

	if (program) {
		argv[0] = program;
		execv(program, argv);
		fail_errno(&error, "cannot run %s", program);
	}
	return cli_failure(error);
}
