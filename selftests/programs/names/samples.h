/* SPDX-License-Identifier: GPL-2.0 */
/* Work is measured in samples, since an emulator on a busy host takes few in any given time. */
#ifndef _NAMES_SAMPLES_H
#define _NAMES_SAMPLES_H

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Iterations of an empty loop that dwarf a call of samples_taken(). */
#define BATCH	3000000

static __attribute__((noinline)) long samples_taken(void)
{
	int fd = open("/proc/stackprof/stats", O_RDONLY);
	char text[1024] = {};

	if (read(fd, text, sizeof(text) - 1) <= 0 || !strstr(text, "taken "))
		err(1, "/proc/stackprof/stats");
	close(fd);
	return strtol(strstr(text, "taken ") + strlen("taken "), NULL, 10);
}

#endif /* _NAMES_SAMPLES_H */
