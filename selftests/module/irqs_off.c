// SPDX-License-Identifier: GPL-2.0
/*
 * Work that no timer can interrupt. Writing "task" or "handler" to the parameter "run"
 * does some, and "spent_us" then says how long it took.
 */
#include <linux/completion.h>
#include <linux/module.h>

#include "module/base/compat.h"

#define ROUNDS		1000
#define WORK_NS		(350 * NSEC_PER_USEC)
#define PAUSE_NS	(100 * NSEC_PER_USEC)

static unsigned long spent_us;
module_param(spent_us, ulong, 0400);

static struct hrtimer timer;
static DECLARE_COMPLETION(done);
static unsigned int rounds_left;

static __always_inline void work_for(u64 length)
{
	const u64 end = ktime_get_ns() + length;
	unsigned int i;

	while (ktime_get_ns() < end)
		for (i = 0; i < 500; i++)
			barrier();
}

static noinline __noclone void with_irqs_off(void)
{
	local_irq_disable();
	work_for(WORK_NS);
	local_irq_enable();
	/* The interrupt that was held up comes in here. */
	work_for(NSEC_PER_USEC);
	spent_us += WORK_NS / NSEC_PER_USEC;
}

static enum hrtimer_restart busy_handler(struct hrtimer *unused)
{
	work_for(WORK_NS);
	spent_us += WORK_NS / NSEC_PER_USEC;
	if (!--rounds_left) {
		complete(&done);
		return HRTIMER_NORESTART;
	}
	hrtimer_set_expires(&timer, ktime_add_ns(ktime_get(), WORK_NS));
	return HRTIMER_RESTART;
}

static int run(const char *context, const struct kernel_param *parameter)
{
	spent_us = 0;
	rounds_left = ROUNDS;
	if (sysfs_streq(context, "handler")) {
		hrtimer_setup(&timer, busy_handler, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
		hrtimer_start(&timer, PAUSE_NS, HRTIMER_MODE_REL_HARD);
		wait_for_completion(&done);
		hrtimer_cancel(&timer);
	}
	for (; rounds_left; rounds_left--) {
		with_irqs_off();
		work_for(PAUSE_NS);
		cond_resched();
	}
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("Work with interrupts off, for testing stackprof");
MODULE_LICENSE("GPL");
