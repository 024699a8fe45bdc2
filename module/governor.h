/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps sampling to its share of each CPU. Passing time earns credit, up to a
 * limit that lets a short burst through; each sample spends what it took.
 */
#ifndef _STACKPROF_GOVERNOR_H
#define _STACKPROF_GOVERNOR_H

#include <linux/types.h>

struct sp_governor {
	s64 credit;
	u64 settled_at;
	u8 ticks_a_bill;
	u8 ticks_unpaid;
};

/* Before a run; may sleep. */
void sp_governor_configure(unsigned int percent);

/* The rest run on the governor's own CPU. Times are from local_clock(). */
void sp_governor_reset(struct sp_governor *governor);

/* Pay for an interrupt that we handled from @start to @end. */
void sp_governor_charge(struct sp_governor *governor, u64 start, u64 end);

/* While ticks are cheap only some are timed, and each of those pays for the ones before it. */
static inline bool sp_governor_times_tick(struct sp_governor *governor)
{
	return ++governor->ticks_unpaid >= governor->ticks_a_bill;
}

/* For a tick that was timed. Returns how long to abstain. */
u64 sp_governor_charge_tick(struct sp_governor *governor, u64 start, u64 end, u64 period);

bool sp_governor_allows(struct sp_governor *governor, u64 now);

#endif /* _STACKPROF_GOVERNOR_H */
