// SPDX-License-Identifier: GPL-2.0
/* Spins for some number of samples. Builds differ only in the name SPIN. */
#include "samples.h"

#ifndef SPIN
#define SPIN spin
#endif

static inline __attribute__((always_inline)) void inlined_loop(void)
{
	int i;

	for (i = 0; i < BATCH; i++)
		__asm__ volatile("");
}

static __attribute__((noinline)) void SPIN(long samples)
{
	long end = samples_taken() + samples;

	while (samples_taken() < end)
		inlined_loop();
}

int main(int argc, char **argv)
{
	SPIN(strtol(argv[1], NULL, 10));
	return 0;
}
