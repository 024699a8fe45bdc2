// SPDX-License-Identifier: GPL-2.0
/* Prints the rate of this machine's time-stamp counter, in kHz. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* Returns the counter, and its time, from a try that no preemption split. */
static double read_both(double *ms)
{
	unsigned long long before, after;
	struct timespec now;

	do {
		before = __builtin_ia32_rdtsc();
		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		after = __builtin_ia32_rdtsc();
	} while (after - before > 200000);
	*ms = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
	return after;
}

int main(void)
{
	double start_ms, end_ms, start = read_both(&start_ms), end;

	usleep(100000);
	end = read_both(&end_ms);
	printf("%.0f\n", (end - start) / (end_ms - start_ms));
	return 0;
}
