/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps sampling to its share of each CPU. Passing time earns credit, up to a
 * limit that lets a short burst through, and each sample spends what it took.
 *
 * In debt, sources sample less often and give each sample more weight. How much
 * less depends only on the past, and chance picks the samples, so the weight that
 * a stack can expect is the same as without the governor.
 */
#ifndef _STACKPROF_GOVERNOR_H
#define _STACKPROF_GOVERNOR_H

#include <linux/prandom.h>
#include <linux/types.h>

/**
 * struct sp_governor - one CPU's budget
 * @credit: in nanoseconds; negative for a debt
 * @earned_until: the time up to which @credit has been earned
 * @usual_cost: running mean of the charges
 * @random: for all that is left to chance on this CPU
 */
struct sp_governor {
	s64 credit;
	u64 earned_until;
	s64 usual_cost;
	struct rnd_state random;
};

/* Before a run; may sleep. */
void sp_governor_configure(unsigned int percent);
void sp_governor_reset(struct sp_governor *governor);

/* What an interrupt costs outside our handler, in nanoseconds. */
u64 sp_interrupt_cost(void);

/* The rest run on the governor's own CPU. All times of a run must be from one clock. */

/* Pay for an interrupt that we handled from @start to @end. */
void sp_governor_charge(struct sp_governor *governor, u64 start, u64 end);

/* For a clock, after a charge: the shortest mean interval that it may have now. */
u64 sp_governor_interval(const struct sp_governor *governor);

/* For events: one in how many may be sampled now. A power of two. */
u32 sp_governor_stride(struct sp_governor *governor, u64 now);

/* True with a probability of @part in @whole. */
bool sp_governor_draw(struct sp_governor *governor, u64 part, u64 whole);

#endif /* _STACKPROF_GOVERNOR_H */
