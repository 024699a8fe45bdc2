// SPDX-License-Identifier: GPL-2.0
/*
 * The "cpu-clock" and "timer" events: a pinned hrtimer on each CPU.
 *
 * Its intervals are exponential, so the next tick is equally likely at every moment.
 * No periodic job can fall into step with it. Nor is a task missed that one of our own
 * interrupts has woken, by running a timer whose slack had begun. A tick weighs the
 * mean interval, whatever interval was drawn.
 *
 * For that, the draw must not decide who is woken. But the kernel stops at the first timer
 * of a clock that is not due, so a short interval would hide the sleepers behind it. Hence
 * CLOCK_BOOTTIME, on which next to nothing sleeps, and which nobody can set.
 */
#include <linux/log2.h>
#include <linux/math64.h>
#include <asm/irq_regs.h>

#include "module/compat.h"
#include "module/sample.h"
#include "module/source/idle_irq.h"
#include "module/source/source.h"

/*
 * By chance alone, N ticks would be off by the root of N. Each interval makes up for
 * this part of the error so far, which holds that to about 6 ticks however long the
 * run is. A task that a tick has woken gains or loses under 2% by it.
 */
#define CORRECTION	32

/* A tick is delayed this many interrupts' time even when nothing is in its way. */
#define USUAL_LATENCY	8
/* Interrupts are never off for this long. The machine was paused or suspended. */
#define LONGEST_DELAY	NSEC_PER_SEC
/* A timer that is due again before its interrupt ends makes the kernel log a hang. */
#define LEAST_PAUSE	(2 * NSEC_PER_USEC)

/* Fractions have 16 bits. */
#define ONE		65536
#define LN_2		45426

/**
 * struct ticker - one CPU's clock
 * @timer: set for @due, or a little later
 * @due: the time that was drawn for the next tick
 * @periods: the mean of that draw, in periods; above 1 when the governor throttles
 * @lead: by how much the intervals so far fell short of their means
 * @delay: time by which ticks were late, and that no sample has weighed yet
 */
struct ticker {
	struct hrtimer timer;
	u64 due;
	u64 periods;
	s64 lead;
	u64 delay;
};

static DEFINE_PER_CPU(struct ticker, tickers);

/* Minus the natural logarithm of @random / 2^32. */
static u32 exponential(u32 random)
{
	const unsigned int whole = ilog2(random | 1);
	const s64 x = (random << (31 - whole) >> 15) & (ONE - 1);
	const s64 bow = x * (ONE - x) >> 16;
	/* log2(1 + x), by a quartic that has its value and slope at both ends. */
	const s64 fraction = x + (bow * (29012 - (10750 * x >> 16) - (5450 * bow >> 16)) >> 16);

	return ((32 - whole) * ONE - fraction) * LN_2 >> 16;
}

static void draw_next(struct ticker *ticker, struct sp_cpu *cpu)
{
	const u64 allowed = sp_governor_interval(&cpu->governor);
	s64 mean, interval;

	ticker->periods = likely(allowed <= sp_run.period) ? 1 :
			  DIV64_U64_ROUND_UP(allowed, sp_run.period);
	mean = ticker->periods * sp_run.period;

	/* Without high-resolution timers only the kernel's tick can fire, and it is regular. */
	if (hrtimer_resolution > 1) {
		ticker->due += mean;
		return;
	}
	ticker->lead = clamp(ticker->lead, -mean * (CORRECTION / 2), mean * (CORRECTION / 2));
	interval = mul_u64_u32_shr(mean + ticker->lead / CORRECTION,
				   exponential(prandom_u32_state(&cpu->governor.random)), 16);
	ticker->lead += mean - interval;
	ticker->due += interval;
}

/* A late tick also stands for those that would have come due meanwhile, in whole periods. */
static u64 periods_missed(struct ticker *ticker, u64 now)
{
	const u64 usual = hrtimer_resolution > 1 ? hrtimer_resolution :
			  min(USUAL_LATENCY * sp_interrupt_cost(), sp_run.period / 2);
	const s64 late = now - ticker->due - usual;

	if (likely(late <= 0))
		return 0;
	ticker->due += late;
	if (late > LONGEST_DELAY)
		return 0;
	return div64_u64_rem(ticker->delay + late, sp_run.period, &ticker->delay);
}

static enum hrtimer_restart on_tick(struct hrtimer *timer)
{
	struct ticker *ticker = container_of(timer, struct ticker, timer);
	struct sp_cpu *cpu = this_cpu_ptr(sp_run.cpus);
	const unsigned long handler = sp_idle_irq_hit();
	struct pt_regs *regs = get_irq_regs();
	const u64 start = ktime_get_boottime_ns();
	const u64 weight = (ticker->periods + periods_missed(ticker, start)) * sp_run.period;
	u64 end;

	if (unlikely(ticker->periods > 1))
		local64_add(ticker->periods - 1, &cpu->throttled);
	if (regs && handler)
		sp_sample_handler(regs, weight, handler);
	else if (regs)
		sp_sample_tick(regs, weight);

	end = ktime_get_boottime_ns();
	sp_governor_charge(&cpu->governor, start, end);
	draw_next(ticker, cpu);
	sp_idle_irq_watch(ticker->due);
	hrtimer_set_expires(timer, max(ticker->due, end + sp_interrupt_cost() + LEAST_PAUSE));
	return HRTIMER_RESTART;
}

static void start_here(void *unused)
{
	struct ticker *ticker = this_cpu_ptr(&tickers);

	*ticker = (struct ticker) { .due = ktime_get_boottime_ns() };
	draw_next(ticker, this_cpu_ptr(sp_run.cpus));
	sp_idle_irq_watch(ticker->due);
	hrtimer_setup(&ticker->timer, on_tick, CLOCK_BOOTTIME, HRTIMER_MODE_ABS_PINNED_HARD);
	hrtimer_start(&ticker->timer, ticker->due, HRTIMER_MODE_ABS_PINNED_HARD);
}

static int start_ticker(unsigned int cpu)
{
	return smp_call_function_single(cpu, start_here, NULL, true);
}

static void stop_ticker(unsigned int cpu)
{
	hrtimer_cancel(&per_cpu_ptr(&tickers, cpu)->timer);
}

#define CLOCK_SOURCE(event) {			\
	.name = event,				\
	.min_period = SP_MIN_CLOCK_PERIOD,	\
	.start_cpu = start_ticker,		\
	.start = sp_idle_irq_start,		\
	.stop = sp_idle_irq_stop,		\
	.stop_cpu = stop_ticker,		\
}

const struct sp_source sp_source_clock = CLOCK_SOURCE("cpu-clock");
const struct sp_source sp_source_timer = CLOCK_SOURCE("timer");
