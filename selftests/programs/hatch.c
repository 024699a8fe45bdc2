// SPDX-License-Identifier: GPL-2.0
/* hatch PROGRAM COUNT: run that many different copies of PROGRAM, each once, in this folder. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define MAX_SIZE	(1 << 20)

static void copy(int from, const char *name)
{
	int to = open(name, O_WRONLY | O_CREAT | O_EXCL, 0700);
	off_t start = 0;

	if (to < 0 || sendfile(to, from, &start, MAX_SIZE) <= 0 || dprintf(to, "%s", name) < 0 ||
	    close(to))
		err(1, "%s", name);
}

static void run(const char *name)
{
	int status;

	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): fork is too slow here. */
	if (!vfork()) {
		execl(name, name, NULL);
		_exit(127);
	}
	if (wait(&status) < 0 || status)
		errx(1, "%s failed", name);
}

int main(int argc, char **argv)
{
	const int program = argc > 1 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
	char name[32];

	if (program < 0)
		errx(2, "usage: hatch PROGRAM COUNT");
	for (long n = argument(argc, argv, 2, 1); n > 0; n--) {
		snprintf(name, sizeof(name), "./blink%ld", n);
		copy(program, name);
		run(name);
		unlink(name);
	}
	return 0;
}
