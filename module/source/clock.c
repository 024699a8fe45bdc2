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

#include "module/base/compat.h"
#include "module/source/clock.h"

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

/* Minus the natural logarithm of @random / 2^32. */
static __always_inline u32 exponential(u32 random)
{
	const unsigned int whole = ilog2(random | 1);
	const s64 x = (random << (31 - whole) >> 15) & (ONE - 1);
	const s64 bow = x * (ONE - x) >> 16;
	/* log2(1 + x), by a quartic that has its value and slope at both ends. */
	const s64 fraction = x + (bow * (29012 - (10750 * x >> 16) - (5450 * bow >> 16)) >> 16);

	return ((32 - whole) * ONE - fraction) * LN_2 >> 16;
}

static __always_inline void draw_next(struct sp_ticker *ticker, u64 period)
{
	struct sp_governor *governor = &ticker->cpu.governor;
	const u64 allowed = sp_governor_interval(governor);
	s64 mean, interval;

	ticker->periods = likely(allowed <= period) ? 1 : DIV64_U64_ROUND_UP(allowed, period);
	mean = ticker->periods * period;

	/* Without high-resolution timers only the kernel's tick can fire, and it is regular. */
	if (hrtimer_resolution > 1) {
		ticker->due += mean;
		return;
	}
	ticker->lead = clamp(ticker->lead, -mean * (CORRECTION / 2), mean * (CORRECTION / 2));
	interval = mul_u64_u32_shr(mean + ticker->lead / CORRECTION,
				   exponential(sp_governor_random(governor)), 16);
	ticker->lead += mean - interval;
	ticker->due += interval;
}

/* A late tick also stands for those that would have come due meanwhile, in whole periods. */
static u64 periods_missed(struct sp_ticker *ticker, u64 period, u64 now)
{
	const s64 late = now - ticker->due - ticker->usual_delay;

	if (likely(late <= 0))
		return 0;
	ticker->due += late;
	if (late > LONGEST_DELAY)
		return 0;
	return div64_u64_rem(ticker->delay + late, period, &ticker->delay);
}

static enum hrtimer_restart on_tick(struct hrtimer *timer)
{
	struct sp_ticker *ticker = container_of(timer, struct sp_ticker, timer);
	struct sp_event_cpu *cpu = &ticker->cpu;
	const struct sp_clock *clock = sp_clock_of(cpu->event);
	const unsigned long handler = current->pid ? 0 : ticker->due_in_handler;
	const bool wanted = sp_target_was_interrupted(&cpu->sampler->target) || handler;
	struct pt_regs *regs = get_irq_regs();
	const u64 start = ktime_get_ns();
	const u64 periods = ticker->periods + periods_missed(ticker, clock->period, start);
	u64 end;

	if (likely(wanted && regs)) {
		if (unlikely(ticker->periods > 1))
			local64_add(ticker->periods - 1, &cpu->throttled);
		sp_sample_tick(cpu, regs, handler, start, periods * clock->period);
	}
	ticker->due_in_handler = 0;
	end = ktime_get_ns();
	sp_governor_charge(&cpu->governor, start, end);

	/* Pairs with sp_clock_watch(). */
	if (unlikely(!wanted) && smp_load_acquire(&clock->watching) &&
	    !sp_target_may_gain(&cpu->sampler->target, current)) {
		ticker->parked = true;
		return HRTIMER_NORESTART;
	}
	draw_next(ticker, clock->period);
	/* The interrupt has just brought the offset of CLOCK_BOOTTIME up to date. */
	hrtimer_set_expires(timer, timer->base->offset +
			    max(ticker->due, end + sp_interrupt_ns + LEAST_PAUSE));
	return HRTIMER_RESTART;
}

bool sp_is_ticker(const struct hrtimer *timer)
{
	return ACCESS_PRIVATE(timer, function) == on_tick;
}

/* The clock has no memory, so to begin anew is the same as to have ticked all along. */
void sp_ticker_resume(void *data)
{
	struct sp_ticker *ticker = data;
	unsigned long flags;

	local_irq_save(flags);
	if (ticker->parked && ticker->cpu.active) {
		ticker->parked = false;
		ticker->due = ktime_get_ns();
		draw_next(ticker, sp_clock_of(ticker->cpu.event)->period);
		hrtimer_start(&ticker->timer, ktime_mono_to_any(ticker->due, TK_OFFS_BOOT),
			      HRTIMER_MODE_ABS_PINNED_HARD);
	}
	local_irq_restore(flags);
}

static void start_ticker(struct sp_event_cpu *cpu)
{
	struct sp_ticker *ticker = sp_ticker_of(cpu);
	const u64 period = sp_clock_of(ticker->cpu.event)->period;

	ticker->usual_delay = hrtimer_resolution > 1 ? hrtimer_resolution :
			      min(USUAL_LATENCY * sp_interrupt_ns, period / 2);
	hrtimer_setup(&ticker->timer, on_tick, CLOCK_BOOTTIME, HRTIMER_MODE_ABS_PINNED_HARD);
	ticker->parked = true;
	sp_ticker_resume(ticker);
}

/* The timer is pinned to this CPU, so it is not running and this does not wait. */
static void stop_ticker(struct sp_event_cpu *cpu)
{
	hrtimer_cancel(&sp_ticker_of(cpu)->timer);
}

/* Without high-resolution timers, a clock fires no more often than the kernel's tick. */
static void init_clock(struct sp_event *event)
{
	const struct stackprof_event *request = event->request;

	sp_clock_of(event)->period = max_t(u64, hrtimer_resolution,
					   request->period ?: NSEC_PER_SEC / request->frequency);
}

#define CLOCK_SOURCE(event) {					\
	.name = event,						\
	.min_period = NSEC_PER_SEC / STACKPROF_MAX_FREQUENCY,	\
	.unit = STACKPROF_UNIT_RUNNING_NS,			\
	.event_size = sizeof(struct sp_clock),			\
	.cpu_size = sizeof(struct sp_ticker),			\
	.init = init_clock,					\
	.start_here = start_ticker,				\
	.start = sp_clock_watch,				\
	.stop_here = stop_ticker,				\
	.stop = sp_clock_unwatch,				\
}

const struct sp_source sp_source_clock = CLOCK_SOURCE("cpu-clock");
const struct sp_source sp_source_timer = CLOCK_SOURCE("timer");
