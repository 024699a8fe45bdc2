// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/irq_work.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/preempt.h>
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/time64.h>

#include "module/governor.h"

#define SHARE_BITS	10
/* Credit is earned over at most this long. */
#define BURST_NS	(400 * NSEC_PER_MSEC)
/* A clock pays a debt off over this many ticks, which keeps its rate steady. */
#define INSTALMENTS	16
/* The stride of events doubles each time that the debt grows by this many samples. */
#define SAMPLES_PER_DOUBLING	8
#define MAX_DOUBLINGS	24
/* Far more than the deepest stack takes. Past it, a hypervisor or firmware had the CPU. */
#define LONGEST_SAMPLE_NS	(10 * NSEC_PER_MSEC)

#define CALIBRATION_ROUNDS	8
#define DEFAULT_INTERRUPT_NS	(2 * NSEC_PER_USEC)
/* A timer interrupt also reads the clock and reprograms the device. */
#define TIMER_TO_BARE_INTERRUPT	3

static u32 share __read_mostly;
static s64 max_credit __read_mostly;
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
	*governor = (struct sp_governor) { .credit = max_credit, .usual_cost = interrupt_ns + 1 };
	prandom_seed_state(&governor->random, get_random_u64());
}

u64 sp_interrupt_cost(void)
{
	return interrupt_ns;
}

/* An NMI may have moved @governor->earned_until past @now. */
static void earn(struct sp_governor *governor, u64 now)
{
	const s64 elapsed = clamp_t(s64, now - governor->earned_until, 0, S64_MAX >> SHARE_BITS);

	governor->credit = min(governor->credit + ((elapsed * share) >> SHARE_BITS), max_credit);
	governor->earned_until = now;
}

/* A stall in the interrupt neither costs nor earns. */
void sp_governor_charge(struct sp_governor *governor, u64 start, u64 end)
{
	const u64 spent = min_t(u64, end - start, LONGEST_SAMPLE_NS);
	const s64 cost = spent + interrupt_ns;

	earn(governor, start + spent);
	governor->earned_until = end;
	governor->credit -= cost;
	governor->usual_cost += (cost - governor->usual_cost) / INSTALMENTS;
}

u64 sp_governor_interval(const struct sp_governor *governor)
{
	if (likely(governor->credit >= 0))
		return 0;
	return div_u64((u64)-governor->credit << SHARE_BITS, share * INSTALMENTS);
}

u32 sp_governor_stride(struct sp_governor *governor, u64 now)
{
	u64 doublings;

	earn(governor, now);
	/* Only an overestimate can add up to more than the whole CPU. */
	if (likely(governor->credit >= 0) || share == BIT(SHARE_BITS))
		return 1;
	doublings = div64_u64(-governor->credit, SAMPLES_PER_DOUBLING * governor->usual_cost);
	return BIT(min_t(u64, doublings, MAX_DOUBLINGS));
}

bool sp_governor_draw(struct sp_governor *governor, u64 part, u64 whole)
{
	return part >= whole ||
	       mul_u64_u32_shr(whole, prandom_u32_state(&governor->random), 32) < part;
}
