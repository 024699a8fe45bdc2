/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_TOTALS_H
#define _STACKPROF_TOTALS_H

#include "tools/model/metadata.h"
#include "tools/model/named.h"

/* As in &struct stackprof_counts, for one event since the start of one recording. */
struct losses {
	u64 lost;
	u64 throttled;
};

/* Start from all zeros. @cuts is by enum stackprof_end, and @waits by enum thread_state. */
struct totals {
	u64 samples;
	u64 weight;
	u64 waits[NR_STATES];
	u64 spilled;
	u64 verdicts[NR_VERDICTS];
	u64 cuts[STACKPROF_NR_ENDS];
	struct losses losses;
};

static inline void totals_add(struct totals *totals, const struct named_sample *sample)
{
	totals->samples++;
	totals->weight += sample->weight;
	if (unlikely(sample->flags & SAMPLE_WAITS))
		totals->waits[sample_state(sample)] += sample->weight;
	totals->spilled += !!(sample->flags & STACKPROF_SAMPLE_SPILLED);
	totals->verdicts[sample->stack->verdict]++;
	if (sample->stack->verdict == VERDICT_CUT)
		totals->cuts[stack_cut_part(sample->stack)->end]++;
}

static inline u64 totals_in_state(const struct totals *totals, enum thread_state state)
{
	return state != STATE_RUNNING ? totals->waits[state] :
	       totals->weight - totals->waits[STATE_RUNNABLE] - totals->waits[STATE_ASLEEP];
}

/* Rounded down to a tenth, so that 100.0 means all. */
double totals_percent_whole(const struct totals *totals);

/* A new string, such as "2014 samples, 99.8% whole, 0 lost, 3 cut (mostly no-table)". */
char *totals_describe(const struct totals *totals);

/* The same, and what they weigh if that is not just their number, as in "...; 1,000 calls". */
char *totals_summarize(const struct totals *totals, const struct event *event);

#endif /* _STACKPROF_TOTALS_H */
