// SPDX-License-Identifier: GPL-2.0
/* The "timer" event: a pinned hrtimer, which needs nothing of perf. */
#include <asm/irq_regs.h>

#include "module/compat.h"
#include "module/sample.h"
#include "module/source/source.h"

struct ticker {
	struct hrtimer timer;
	u64 interval;
};

static DEFINE_PER_CPU(struct ticker, tickers);

static enum hrtimer_restart on_tick(struct hrtimer *timer)
{
	struct ticker *ticker = container_of(timer, struct ticker, timer);
	struct pt_regs *regs = get_irq_regs();

	if (regs)
		ticker->interval = sp_sample_tick(regs, ticker->interval);
	hrtimer_forward_now(timer, ns_to_ktime(ticker->interval));
	return HRTIMER_RESTART;
}

static int start_timer(unsigned int cpu)
{
	struct ticker *ticker = per_cpu_ptr(&tickers, cpu);

	hrtimer_setup(&ticker->timer, on_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	ticker->interval = sp_run.period;
	hrtimer_start(&ticker->timer, ns_to_ktime(ticker->interval), HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static void stop_timer(unsigned int cpu)
{
	hrtimer_cancel(&per_cpu_ptr(&tickers, cpu)->timer);
}

const struct sp_source sp_source_timer = {
	.name = "timer",
	.min_period = SP_MIN_CLOCK_PERIOD,
	.start_cpu = start_timer,
	.stop_cpu = stop_timer,
};
