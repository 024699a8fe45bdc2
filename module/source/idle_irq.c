// SPDX-License-Identifier: GPL-2.0
#include <linux/interrupt.h>
#include <linux/timekeeping.h>

#include "module/compat.h"
#include "module/source/idle_irq.h"
#include "module/tracepoint.h"

/* @running is a handler that began before @due, and @hit one that also ended after it. */
struct watch {
	u64 due;
	unsigned long running;
	unsigned long hit;
};

static DEFINE_PER_CPU(struct watch, watches);

void sp_idle_irq_watch(u64 due)
{
	*this_cpu_ptr(&watches) = (struct watch) { .due = due };
}

unsigned long sp_idle_irq_hit(void)
{
	return current->pid ? 0 : this_cpu_read(watches.hit);
}

static void enter(unsigned long handler)
{
	if (!current->pid && in_hardirq() && ktime_get_boot_fast_ns() < this_cpu_read(watches.due))
		this_cpu_write(watches.running, handler);
}

static void leave(void)
{
	struct watch *watch = this_cpu_ptr(&watches);

	if (watch->running && ktime_get_boot_fast_ns() >= watch->due)
		watch->hit = watch->running;
	watch->running = 0;
}

static void on_irq_entry(void *data, int irq, struct irqaction *action)
{
	enter((unsigned long)action->handler);
}

static void on_irq_exit(void *data, int irq, struct irqaction *action, int result)
{
	leave();
}

static void on_timer_entry(void *data, struct hrtimer *timer, sp_expiry_time now)
{
	enter((unsigned long)ACCESS_PRIVATE(timer, function));
}

static void on_timer_exit(void *data, struct hrtimer *timer)
{
	leave();
}

/* Exits first, so that no handler is seen to begin and not to end. */
static struct sp_probe probes[] = {
	{ "irq_handler_exit", on_irq_exit },
	{ "hrtimer_expire_exit", on_timer_exit },
	{ "irq_handler_entry", on_irq_entry },
	{ "hrtimer_expire_entry", on_timer_entry },
	{}
};

/* The idle task is among no processes, and a low-resolution timer is always late. */
int sp_idle_irq_start(const struct stackprof_start *request)
{
	return request->nr_pids || hrtimer_resolution > 1 ? 0 : sp_probes_register(probes);
}

void sp_idle_irq_stop(void)
{
	sp_probes_unregister(probes);
}
