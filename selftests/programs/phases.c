// SPDX-License-Identifier: GPL-2.0
/* Threads wait for a second in short sleeps, then in long ones. Prints the microseconds of each. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "spin.h"

#define THREADS	20

static atomic_ulong waited[2];
static long long start;

static __always_inline void sleep_through(int phase, useconds_t length)
{
	long long now;

	while ((now = nanoseconds(CLOCK_MONOTONIC)) < start + (phase + 1) * 1000000000LL) {
		usleep(length);
		waited[phase] += (nanoseconds(CLOCK_MONOTONIC) - now) / 1000;
	}
}

static FRAME void in_short_sleeps(void)
{
	sleep_through(0, 400);
}

static FRAME void in_long_sleeps(void)
{
	sleep_through(1, 100000);
}

static void *run(void *unused)
{
	in_short_sleeps();
	in_long_sleeps();
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];

	start = nanoseconds(CLOCK_MONOTONIC);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, run, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("%lu %lu\n", waited[0], waited[1]);
	return 0;
}
