/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of the clock share: clock.c ticks, and clock_watch.c says when to. */
#ifndef _STACKPROF_CLOCK_H
#define _STACKPROF_CLOCK_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>

#include "module/source/source.h"

/**
 * struct sp_clock - an event that is a clock
 * @event: as any other
 * @period: in nanoseconds
 * @watching: the probes are in place, so tickers may park
 * @resume_work: resumes the tickers of @to_resume
 * @to_resume: CPUs whose running task has become a target
 */
struct sp_clock {
	struct sp_event event;
	u64 period;
	bool watching;
	struct work_struct resume_work;
	struct cpumask to_resume;
};

/**
 * struct sp_ticker - a clock on one CPU; only that CPU touches it, with interrupts off
 * @cpu: the event's state
 * @timer: set for @due, or a little later
 * @due: the time that was drawn for the next tick, on CLOCK_MONOTONIC
 * @periods: the mean of that draw, in periods; above 1 when the governor throttles
 * @lead: by how much the intervals so far fell short of their means
 * @usual_delay: a tick that is later than this counts as late
 * @delay: time by which ticks were late, and that no sample has weighed yet
 * @parked: the last tick found nothing to sample, and @timer is not set
 * @in_handler: on an idle CPU, an interrupt handler that began before @due
 * @due_in_handler: one that also ended after it
 */
struct sp_ticker {
	struct sp_event_cpu cpu;
	struct hrtimer timer;
	u64 due;
	u64 periods;
	s64 lead;
	u64 usual_delay;
	u64 delay;
	bool parked;
	unsigned long in_handler;
	unsigned long due_in_handler;
};

static inline struct sp_clock *sp_clock_of(struct sp_event *event)
{
	return container_of(event, struct sp_clock, event);
}

static inline struct sp_ticker *sp_ticker_of(struct sp_event_cpu *cpu)
{
	return container_of(cpu, struct sp_ticker, cpu);
}

/* On the ticker's CPU, in any context but NMI: set it going if it is parked. */
void sp_ticker_resume(void *ticker);
bool sp_is_ticker(const struct hrtimer *timer);

int sp_clock_watch(struct sp_event *event);
void sp_clock_unwatch(struct sp_event *event);

#endif /* _STACKPROF_CLOCK_H */
