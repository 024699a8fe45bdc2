/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps sampling to its share of each CPU. Passing time earns credit, up to a
 * limit that lets a short burst through, and each sample spends what it took.
 *
 * All events of all sessions spend from that one budget. Each also has an equal part of
 * it to itself, so one that asks for too much cannot thin out one that asks for little.
 *
 * In debt, sources sample less often and give each sample more weight. How much
 * less depends only on the past, and chance picks the samples, so the weight that
 * a stack can expect is the same as without the governor.
 */
#ifndef _STACKPROF_GOVERNOR_H
#define _STACKPROF_GOVERNOR_H

#include <linux/types.h>

/* @credit is in nanoseconds, negative for a debt, and has been earned up to @earned_until. */
struct sp_budget {
	s64 credit;
	u64 earned_until;
};

/**
 * struct sp_governor - one event's view of one CPU's budget
 * @own: its equal part
 * @credit: what it may go by: the greater of its own and the CPU's
 * @usual_cost: running mean of the charges
 * @random: for all that is left to chance
 */
struct sp_governor {
	struct sp_budget own;
	s64 credit;
	s64 usual_cost;
	u64 random;
};

/* These may sleep. @change is how many events are about to start, or less those that stopped. */
void sp_governor_count_events(int change);
int sp_governor_set_percent(unsigned int percent);
unsigned int sp_governor_percent(void);
void sp_governor_reset(struct sp_governor *governor);

/* What an interrupt costs outside our handler, in nanoseconds. */
extern u64 sp_interrupt_ns;

/* The rest run on the governor's own CPU. Times are on CLOCK_MONOTONIC. */

/* Pay for an interrupt that we handled from @start to @end. */
void sp_governor_charge(struct sp_governor *governor, u64 start, u64 end);

/* For a clock, after a charge: the shortest mean interval that it may have now. */
u64 sp_governor_interval_in_debt(const struct sp_governor *governor);

static inline u64 sp_governor_interval(const struct sp_governor *governor)
{
	return likely(governor->credit >= 0) ? 0 : sp_governor_interval_in_debt(governor);
}

/* For probes: how long one may spend on a CPU, once, before it pays. */
u64 sp_governor_grace(void);

/* For events: one in how many may be sampled now. A power of two. */
u32 sp_governor_stride(struct sp_governor *governor, u64 now);

/* The top half of a linear congruential generator, with Knuth's MMIX constants. */
static inline u32 sp_governor_random(struct sp_governor *governor)
{
	governor->random = governor->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return governor->random >> 32;
}

/* True with a probability of @part in @whole. */
bool sp_governor_draw(struct sp_governor *governor, u64 part, u64 whole);

#endif /* _STACKPROF_GOVERNOR_H */
