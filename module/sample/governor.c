// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/irq_work.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/time64.h>

#include "module/sample/governor.h"

#define SHARE_BITS	20
/* Credit is earned over at most this long. */
#define BURST_NS	(400 * NSEC_PER_MSEC)
/* A probe starts with the credit of this long, so that a short run counts every hit exactly. */
#define GRACE_NS	(2ULL * NSEC_PER_SEC)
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

/* @share of the passing time is earned, up to @max_credit. */
struct allowance {
	u32 share;
	u32 max_credit;
};

static DEFINE_MUTEX(governor_lock);
static unsigned int cpu_percent = 25, nr_events;
static struct allowance for_all __read_mostly, for_each __read_mostly;
u64 sp_interrupt_ns __read_mostly;

/* An NMI can undo one change that another event was making, which is one sample's worth. */
static DEFINE_PER_CPU(struct sp_budget, cpu_budget);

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

static void allow(struct allowance *allowance, u32 share)
{
	WRITE_ONCE(allowance->share, share);
	WRITE_ONCE(allowance->max_credit, ((u64)BURST_NS * share) >> SHARE_BITS);
}

static void share_out(void)
{
	allow(&for_all, (cpu_percent << SHARE_BITS) / 100);
	allow(&for_each, for_all.share / max(nr_events, 1U));
}

void sp_governor_count_events(int change)
{
	mutex_lock(&governor_lock);
	if (!nr_events)
		sp_interrupt_ns = measure_interrupt();
	WRITE_ONCE(nr_events, nr_events + change);
	share_out();
	mutex_unlock(&governor_lock);
}

int sp_governor_set_percent(unsigned int percent)
{
	if (percent < 1 || percent > 100)
		return -EINVAL;
	mutex_lock(&governor_lock);
	WRITE_ONCE(cpu_percent, percent);
	share_out();
	mutex_unlock(&governor_lock);
	return 0;
}

unsigned int sp_governor_percent(void)
{
	return READ_ONCE(cpu_percent);
}

void sp_governor_reset(struct sp_governor *governor)
{
	*governor = (struct sp_governor) { .usual_cost = sp_interrupt_ns + 1 };
	governor->random = get_random_u64();
}

/* Earns up to @now, and then goes on from @resume. An NMI may have got past @now already. */
static __always_inline s64 earn(struct sp_budget *budget, const struct allowance *allowance,
				u64 now, u64 resume)
{
	const u64 elapsed = clamp_t(s64, now - budget->earned_until, 0, S64_MAX >> SHARE_BITS);
	const s64 earned = (elapsed * READ_ONCE(allowance->share)) >> SHARE_BITS;

	budget->earned_until = resume;
	return min_t(s64, budget->credit + earned, READ_ONCE(allowance->max_credit));
}

/* What the CPU's budget has paid for is no debt of the event's own. */
static __always_inline void pay(struct sp_governor *governor, s64 cost, u64 now, u64 resume)
{
	struct sp_budget *budget = this_cpu_ptr(&cpu_budget);
	const s64 all = earn(budget, &for_all, now, resume) - cost;
	s64 own;

	budget->credit = all;
	governor->credit = all;
	if (likely(READ_ONCE(nr_events) == 1))
		return;
	own = earn(&governor->own, &for_each, now, resume) - cost;
	governor->own.credit = max(own, min_t(s64, all, 0));
	governor->credit = max(own, all);
}

/* A stall in the interrupt neither costs nor earns. */
void sp_governor_charge(struct sp_governor *governor, u64 start, u64 end)
{
	const u64 spent = clamp_t(s64, end - start, 0, LONGEST_SAMPLE_NS);
	const s64 cost = spent + sp_interrupt_ns;

	pay(governor, cost, start + spent, end);
	governor->usual_cost += (cost - governor->usual_cost) / INSTALMENTS;
}

u64 sp_governor_interval_in_debt(const struct sp_governor *governor)
{
	return div_u64((u64)-governor->credit << SHARE_BITS,
		       READ_ONCE(for_all.share) * INSTALMENTS);
}

u64 sp_governor_grace(void)
{
	return (GRACE_NS * READ_ONCE(for_all.share)) >> SHARE_BITS;
}

u32 sp_governor_stride(struct sp_governor *governor, u64 now)
{
	u64 doublings;

	pay(governor, 0, now, now);
	/* Only an overestimate can add up to more than the whole CPU. */
	if (likely(governor->credit >= 0) || READ_ONCE(for_all.share) == BIT(SHARE_BITS))
		return 1;
	doublings = div64_u64(-governor->credit, SAMPLES_PER_DOUBLING * governor->usual_cost);
	return BIT(min_t(u64, doublings, MAX_DOUBLINGS));
}

bool sp_governor_draw(struct sp_governor *governor, u64 part, u64 whole)
{
	return part >= whole ||
	       mul_u64_u32_shr(whole, sp_governor_random(governor), 32) < part;
}
