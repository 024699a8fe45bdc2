// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/irq_work.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/preempt.h>
#include <linux/sched/clock.h>
#include <linux/time64.h>

#include "module/governor.h"

#define SHARE_BITS	10
/* Credit is earned over at most this long. */
#define BURST_NS	(400 * NSEC_PER_MSEC)
#define CHEAP_TICKS_A_BILL	4
/* Far more than the deepest stack takes. Past it, a hypervisor or firmware had the CPU. */
#define LONGEST_SAMPLE_NS	(10 * NSEC_PER_MSEC)

#define CALIBRATION_ROUNDS	8
#define DEFAULT_INTERRUPT_NS	(2 * NSEC_PER_USEC)
/* A timer interrupt also reads the clock and reprograms the device. */
#define TIMER_TO_BARE_INTERRUPT	3

static u32 share __read_mostly;
static s64 max_credit __read_mostly;
/* What an interrupt costs outside our handler, which at high rates is most of it. */
static u64 interrupt_ns __read_mostly;

static void do_nothing(struct irq_work *work)
{
}

static u64 measure_interrupt(void)
{
	static struct irq_work probe = IRQ_WORK_INIT_HARD(do_nothing);
	u64 best = NSEC_PER_MSEC, start;
	unsigned int i;

	if (!arch_irq_work_has_interrupt())
		return DEFAULT_INTERRUPT_NS;

	for (i = 0; i < CALIBRATION_ROUNDS; i++) {
		preempt_disable();
		start = local_clock();
		irq_work_queue(&probe);
		while (irq_work_is_busy(&probe))
			cpu_relax();
		best = min(best, local_clock() - start);
		preempt_enable();
	}
	return best * TIMER_TO_BARE_INTERRUPT;
}

void sp_governor_configure(unsigned int percent)
{
	share = (percent << SHARE_BITS) / 100;
	max_credit = ((u64)BURST_NS * share) >> SHARE_BITS;
	interrupt_ns = measure_interrupt();
}

void sp_governor_reset(struct sp_governor *governor)
{
	*governor = (struct sp_governor) { .credit = max_credit, .settled_at = local_clock() };
}

static void earn(struct sp_governor *governor, u64 now)
{
	s64 earned = ((now - governor->settled_at) * share) >> SHARE_BITS;

	governor->credit = min(governor->credit + earned, max_credit);
	governor->settled_at = now;
}

/* Returns what the interrupt cost. A stall in it neither costs nor earns. */
static u64 settle(struct sp_governor *governor, u64 start, u64 end)
{
	const u64 spent = min_t(u64, end - start, LONGEST_SAMPLE_NS);

	earn(governor, start + spent);
	governor->settled_at = end;
	return spent + interrupt_ns;
}

void sp_governor_charge(struct sp_governor *governor, u64 start, u64 end)
{
	const u64 cost = settle(governor, start, end);

	governor->credit -= cost;
}

u64 sp_governor_charge_tick(struct sp_governor *governor, u64 start, u64 end, u64 period)
{
	const u64 cost = settle(governor, start, end);
	const bool cheap = 2 * cost <= (period * share) >> SHARE_BITS;

	governor->credit -= cost * governor->ticks_unpaid;
	governor->ticks_unpaid = 0;
	governor->ticks_a_bill = cheap && governor->credit >= 0 ? CHEAP_TICKS_A_BILL : 1;
	if (likely(governor->credit >= 0))
		return 0;
	return div_u64((u64)-governor->credit << SHARE_BITS, share);
}

bool sp_governor_allows(struct sp_governor *governor, u64 now)
{
	earn(governor, now);
	/* Only an overestimate can add up to more than the whole CPU. */
	return governor->credit >= 0 || share == BIT(SHARE_BITS);
}
