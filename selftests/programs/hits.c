// SPDX-License-Identifier: GPL-2.0
/*
 * usage: hits COUNT [FIFO]
 * Calls getpgid() COUNT times from seldom(), in turn with three times as many from often(), and
 * then sleeps ten times in nap(). With a FIFO, it first waits for that to be opened.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "spin.h"

static pid_t self;

static FRAME void ask(void)
{
	getpgid(self);
	keep_frame();
}

static FRAME void often(void)
{
	for (int i = 0; i < 3; i++)
		ask();
	keep_frame();
}

static FRAME void seldom(void)
{
	ask();
	keep_frame();
}

/* The C library chooses this function's code when it is loaded. */
static FRAME size_t measure(const char *text)
{
	size_t (*volatile not_inlined)(const char *text) = strlen;
	const size_t length = not_inlined(text);

	keep_frame();
	return length;
}

static FRAME void nap(void)
{
	usleep(20000);
	keep_frame();
}

int main(int argc, char **argv)
{
	self = getpid();
	if (argc > 2)
		close(open(argv[2], O_RDONLY));
	for (long i = argument(argc, argv, 1, 0); i > 0; i--) {
		often();
		seldom();
	}
	for (int i = 0; i < 10; i++) {
		measure(argv[0]);
		nap();
	}
	return 0;
}
