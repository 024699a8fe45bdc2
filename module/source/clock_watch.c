// SPDX-License-Identifier: GPL-2.0
/*
 * A ticker parks when it finds its CPU idle, or running what is no target. These probes
 * resume it as soon as there is something to sample, so no other CPU is woken for nothing.
 *
 * A tick that comes due in a hard interrupt's handler is taken once that has returned. On
 * an idle CPU it would then look like idleness. So they also note in which handler it was.
 */
#include <linux/interrupt.h>
#include <linux/sched/signal.h>

#include "module/base/compat.h"
#include "module/base/tracepoint.h"
#include "module/source/clock.h"

static struct sp_ticker *ticker_here(const struct sp_event *event)
{
	return sp_ticker_of(this_cpu_ptr(event->cpus));
}

static void resume_for(const struct sp_event *event, struct task_struct *task)
{
	const struct sp_target *target = &event->sampler->target;
	struct sp_ticker *ticker = ticker_here(event);

	if (READ_ONCE(ticker->parked) &&
	    (sp_target_may_gain(target, task) || sp_target_matches(target, task)))
		sp_ticker_resume(ticker);
}

static void on_switch(void *event, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	if (next->pid)
		resume_for(event, next);
}

/* The target's own probe was registered first, and so has run. */
static void on_exec(void *event, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	resume_for(event, task);
}

/* A thread that is moved while it runs may not switch for a long time. */
static void __maybe_unused on_cgroup_move(void *data, struct cgroup *cgroup, const char *path,
					  struct task_struct *task, bool whole_process)
{
	struct sp_clock *clock = sp_clock_of(data);
	const struct sp_target *target = &clock->event.sampler->target;
	struct task_struct *thread;

	if (!target->cgroup)
		return;
	rcu_read_lock();
	for_each_thread(task, thread)
		if (task_is_running(thread) && sp_target_matches(target, thread))
			cpumask_set_cpu(task_cpu(thread), &clock->to_resume);
	rcu_read_unlock();
	resume_for(data, current);
	queue_work(sp_workqueue, &clock->resume_work);
}

static void resume_elsewhere(struct work_struct *work)
{
	struct sp_clock *clock = container_of(work, struct sp_clock, resume_work);
	unsigned int id;

	for_each_possible_cpu(id)
		if (cpumask_test_and_clear_cpu(id, &clock->to_resume))
			smp_call_function_single(id, sp_ticker_resume,
						 sp_ticker_of(per_cpu_ptr(clock->event.cpus, id)),
						 true);
}

static void on_softirq(void *event, unsigned int vector)
{
	if (!current->pid)
		resume_for(event, current);
}

static void enter_handler(const struct sp_event *event, unsigned long handler)
{
	struct sp_ticker *ticker = ticker_here(event);

	if (current->pid || !in_hardirq() || !sp_target_matches(&event->sampler->target, current))
		return;
	sp_ticker_resume(ticker);
	if (ktime_get_mono_fast_ns() < ticker->due)
		ticker->in_handler = handler;
}

static void leave_handler(const struct sp_event *event)
{
	struct sp_ticker *ticker = ticker_here(event);

	if (likely(!ticker->in_handler))
		return;
	if (ktime_get_mono_fast_ns() >= ticker->due)
		ticker->due_in_handler = ticker->in_handler;
	ticker->in_handler = 0;
}

static void on_irq_entry(void *event, int irq, struct irqaction *action)
{
	enter_handler(event, (unsigned long)action->handler);
}

static void on_irq_exit(void *event, int irq, struct irqaction *action, int result)
{
	leave_handler(event);
}

/* Two clocks would keep each other awake. */
static void on_timer_entry(void *event, struct hrtimer *timer, sp_expiry_time now)
{
	if (!current->pid && !sp_is_ticker(timer))
		enter_handler(event, (unsigned long)ACCESS_PRIVATE(timer, function));
}

static void on_timer_exit(void *event, struct hrtimer *timer)
{
	leave_handler(event);
}

/* Exits first, so that no handler is seen to begin and not to end. */
static const struct sp_probe idle_probes[] = {
	{ "irq_handler_exit", on_irq_exit },
	{ "hrtimer_expire_exit", on_timer_exit },
	{ "irq_handler_entry", on_irq_entry },
	{ "hrtimer_expire_entry", on_timer_entry },
	{ "softirq_entry", on_softirq },
	{}
};

static const struct sp_probe task_probes[] = {
	{ "sched_switch", on_switch },
	{ "sched_process_exec", on_exec },
#ifdef CONFIG_CGROUPS
	{ "cgroup_attach_task", on_cgroup_move },
#endif
	{}
};

/* The idle task is among no processes. */
static bool watches_idle(const struct sp_event *event)
{
	return !event->sampler->target.processes;
}

/* A low-resolution timer is always late, and fires only with the kernel's own tick. */
int sp_clock_watch(struct sp_event *event)
{
	struct sp_clock *clock = sp_clock_of(event);
	int err;

	if (hrtimer_resolution > 1)
		return 0;
	INIT_WORK(&clock->resume_work, resume_elsewhere);
	err = sp_probes_register(task_probes, event);
	if (!err && watches_idle(event)) {
		err = sp_probes_register(idle_probes, event);
		if (err)
			sp_probes_unregister(task_probes, event);
	}
	if (err)
		cancel_work_sync(&clock->resume_work);
	/* Pairs with on_tick(). */
	smp_store_release(&clock->watching, !err);
	return err;
}

void sp_clock_unwatch(struct sp_event *event)
{
	if (!sp_clock_of(event)->watching)
		return;
	if (watches_idle(event))
		sp_probes_unregister(idle_probes, event);
	sp_probes_unregister(task_probes, event);
	cancel_work_sync(&sp_clock_of(event)->resume_work);
}
