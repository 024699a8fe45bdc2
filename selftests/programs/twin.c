// SPDX-License-Identifier: GPL-2.0
/*
 * twin ROUNDS: takes a sample a round, in turns with its twin, through standard input
 * and output. The two builds have their code at the same addresses, under other names
 * and with other frame sizes. Each prints where its code and its stack are.
 */
#include <stdio.h>
#include <unistd.h>

#include "trigger.h"

#ifdef RIGHT
#define outer	right_outer
#define inner	right_inner
#define PADDING	768
#else
#define outer	left_outer
#define inner	left_inner
#define PADDING	256
#endif

static FRAME void inner(void)
{
	char frame[PADDING];

	sample_here();
	asm volatile("" :: "r"(frame) : "memory");
}

static FRAME void outer(void)
{
	char frame[PADDING];

	inner();
	asm volatile("" :: "r"(frame) : "memory");
}

int main(int argc, char **argv)
{
	char turn = 0;

	open_trigger();
	fprintf(stderr, "%p %p\n", inner, &turn);
	for (long rounds = argument(argc, argv, 1, 1000); rounds; rounds--) {
		outer();
		if (write(STDOUT_FILENO, &turn, 1) != 1 || read(STDIN_FILENO, &turn, 1) != 1)
			return 1;
	}
	return 0;
}
