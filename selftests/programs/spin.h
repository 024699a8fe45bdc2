/* SPDX-License-Identifier: GPL-2.0 */
/* For programs whose stacks are known. */
#ifndef _STACKPROF_SPIN_H
#define _STACKPROF_SPIN_H

#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

/* Keeps its name, its frame and its callers, whatever the optimizer would like. */
#ifdef __clang__
#define FRAME	__attribute__((noinline))
#else
#define FRAME	__attribute__((noipa))
#endif

/* From the linker. */
extern const char __executable_start[];

/* After a call, so that it does not become a jump. */
#define keep_frame()	({ asm volatile("" ::: "memory"); })

static inline __attribute__((always_inline)) void spin(unsigned long rounds)
{
	while (rounds--)
		keep_frame();
}

static inline long long nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Whether the process has had less CPU time than this. */
static inline bool time_left(long milliseconds)
{
	return nanoseconds(CLOCK_PROCESS_CPUTIME_ID) < milliseconds * 1000000LL;
}

static inline long argument(int argc, char **argv, int n, long otherwise)
{
	return n < argc ? strtol(argv[n], NULL, 0) : otherwise;
}

#endif /* _STACKPROF_SPIN_H */
