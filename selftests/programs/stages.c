// SPDX-License-Identifier: GPL-2.0
/* stages MILLISECONDS FACTOR [NAME]: goes round three stages, the last slowed by FACTOR. */
#include <sys/prctl.h>

#include "spin.h"

static FRAME void stage_parse(void)
{
	spin(600000);
}

static FRAME void stage_solve(void)
{
	spin(300000);
}

static FRAME void stage_print(long factor)
{
	spin(100000 * factor);
}

int main(int argc, char **argv)
{
	if (argc > 3)
		prctl(PR_SET_NAME, argv[3]);
	while (time_left(argument(argc, argv, 1, 500))) {
		stage_parse();
		stage_solve();
		stage_print(argument(argc, argv, 2, 1));
	}
	return 0;
}
