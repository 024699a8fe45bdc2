/* SPDX-License-Identifier: GPL-2.0 */
/* Live samples are dated by CLOCK_MONOTONIC, in nanoseconds. */
#ifndef _STACKPROF_CLOCK_H
#define _STACKPROF_CLOCK_H

#include <time.h>

#include "tools/base/base.h"

static inline u64 timespec_ns(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static inline u64 clock_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_ns(now);
}

static inline u64 monotonic_now(void)
{
	return clock_now(CLOCK_MONOTONIC);
}

/* When @clock read @time, if it has not been set since; 0 for before the boot. */
static inline u64 monotonic_of(clockid_t clock, u64 time)
{
	const s64 ago = (s64)(clock_now(clock) - time), now = (s64)monotonic_now();

	return ago < now ? now - ago : 0;
}

#endif /* _STACKPROF_CLOCK_H */
