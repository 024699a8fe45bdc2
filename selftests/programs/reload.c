// SPDX-License-Identifier: GPL-2.0
/*
 * reload MODULE CYCLES: unload stackprof while it samples us, and load it again.
 * On the debug kernel, starting insmod and rmmod takes longer than their work.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spin.h"

#define PROC	"/proc/stackprof/"

static void set(const char *path, const char *value)
{
	const int file = open(path, O_WRONLY);

	if (file < 0 || write(file, value, strlen(value)) < 0 || close(file))
		err(1, "%s", path);
}

static bool has_taken_one(void)
{
	FILE *stats = fopen(PROC "stats", "r");
	char line[64];

	if (!stats || !fgets(line, sizeof(line), stats) || fclose(stats))
		err(1, PROC "stats");
	return strcmp(line, "taken 0\n") != 0;
}

int main(int argc, char **argv)
{
	const int module = argc > 1 ? open(argv[1], O_RDONLY) : -1;

	if (module < 0)
		errx(2, "usage: reload MODULE CYCLES");
	for (long n = argument(argc, argv, 2, 1); n > 0; n--) {
		set(PROC "histogram", "on");
		set(PROC "enable", "1");
		while (!has_taken_one())
			spin(100000);
		if (syscall(SYS_delete_module, "stackprof", O_NONBLOCK))
			err(1, "unloading");
		if (syscall(SYS_finit_module, module, "", 0))
			err(1, "loading");
	}
	return 0;
}
