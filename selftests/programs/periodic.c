// SPDX-License-Identifier: GPL-2.0
/*
 * periodic sleep|tick PERIOD WORK ROUNDS [SLACK]: waits and works by turns, and prints the
 * CPU time of the work. A "tick" comes at fixed times. All times are in microseconds.
 */
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "spin.h"

static FRAME void work(long microseconds)
{
	const long long end = nanoseconds(CLOCK_MONOTONIC) + microseconds * 1000;

	while (nanoseconds(CLOCK_MONOTONIC) < end)
		spin(500);
}

int main(int argc, char **argv)
{
	const long long period = argument(argc, argv, 2, 1000) * 1000LL;
	long long due = nanoseconds(CLOCK_MONOTONIC), used = 0;

	prctl(PR_SET_TIMERSLACK, argument(argc, argv, 5, 0) * 1000 + 1);
	for (long round = argument(argc, argv, 4, 1); round; round--) {
		due = period + (strcmp(argv[1], "tick") ? nanoseconds(CLOCK_MONOTONIC) : due);
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ due / 1000000000, due % 1000000000 }, NULL);
		used -= nanoseconds(CLOCK_THREAD_CPUTIME_ID);
		work(argument(argc, argv, 3, 0));
		used += nanoseconds(CLOCK_THREAD_CPUTIME_ID);
	}
	printf("%lld\n", used / 1000);
	return 0;
}
