// SPDX-License-Identifier: GPL-2.0
/*
 * The "off-cpu" event. Leaving a CPU and being woken only note the time. The stack is walked when
 * the task runs again, since it has not changed in between; or before that, by a sweep.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "module/base/tracepoint.h"
#include "module/source/waits.h"

static struct sp_wait *find_slot(struct sp_waits *waits, pid_t tid, pid_t holder)
{
	struct sp_wait *wait = &waits->slots[hash_32(tid, SP_WAIT_BITS)];
	unsigned int way;

	for (way = 0; way < SP_WAIT_WAYS; way++, wait++)
		if (READ_ONCE(wait->tid) == holder &&
		    (holder || !cmpxchg(&wait->tid, 0, tid)))
			return wait;
	return NULL;
}

/* The next three have the task's lock. */
static struct sp_wait *wait_of(struct sp_waits *waits, const struct task_struct *task)
{
	return find_slot(waits, task->pid, task->pid);
}

static void begin_wait(struct sp_waits *waits, struct task_struct *task, u64 since, bool runnable)
{
	struct sp_wait *wait = wait_of(waits, task) ?: find_slot(waits, task->pid, 0);

	if (wait) {
		wait->since = since;
		wait->woken_at = runnable ? since : 0;
	} else if (sp_target_matches(&waits->event.sampler->target, task)) {
		local64_inc(&this_cpu_ptr(waits->event.cpus)->lost);
	}
}

/* Returns what the slot had; zeros if there was none. */
static struct sp_wait end_wait(struct sp_waits *waits, const struct task_struct *task)
{
	struct sp_wait *wait = wait_of(waits, task), ended = {};

	if (wait) {
		ended = *wait;
		/* Pairs with the cmpxchg() of the slot's next holder. */
		smp_store_release(&wait->tid, 0);
	}
	return ended;
}

/* Interrupts can be on here, for a task that is woken before it has left its CPU. */
static void on_wakeup(void *waits, struct task_struct *task)
{
	struct sp_wait *wait;
	unsigned long flags;

	if (!sp_wait_is_timed(waits, task))
		return;
	raw_spin_lock_irqsave(sp_wait_lock(waits, task->pid), flags);
	wait = wait_of(waits, task);
	if (wait && !wait->woken_at)
		wait->woken_at = ktime_get_mono_fast_ns();
	raw_spin_unlock_irqrestore(sp_wait_lock(waits, task->pid), flags);
}

static void on_first_wakeup(void *waits, struct task_struct *task)
{
	if (!sp_wait_is_timed(waits, task))
		return;
	raw_spin_lock(sp_wait_lock(waits, task->pid));
	begin_wait(waits, task, ktime_get_mono_fast_ns(), true);
	raw_spin_unlock(sp_wait_lock(waits, task->pid));
}

static void leave_cpu(struct sp_waits *waits, struct task_struct *task, bool preempted,
		      unsigned int state)
{
	raw_spin_lock(sp_wait_lock(waits, task->pid));
	/* A signal can have kept it runnable, whatever @state says. */
	if (state != TASK_DEAD)
		begin_wait(waits, task, ktime_get_mono_fast_ns(), preempted ||
			   task_is_running(task));
	else
		end_wait(waits, task);
	raw_spin_unlock(sp_wait_lock(waits, task->pid));
}

static void get_cpu_back(struct sp_waits *waits, struct task_struct *task)
{
	struct sp_wait wait;
	u64 woken_at;

	raw_spin_lock(sp_wait_lock(waits, task->pid));
	wait = end_wait(waits, task);
	raw_spin_unlock(sp_wait_lock(waits, task->pid));
	if (!wait.tid || !sp_target_matches(&waits->event.sampler->target, task))
		return;

	woken_at = max(wait.woken_at, wait.since);
	sp_defer_wait(this_cpu_ptr(waits->event.cpus), task, woken_at - wait.since,
		      sp_time_between(woken_at, ktime_get_mono_fast_ns()));
}

static void on_switch(void *waits, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	if (sp_wait_is_timed(waits, prev))
		leave_cpu(waits, prev, preempt, prev_state);
	if (sp_wait_is_timed(waits, next))
		get_cpu_back(waits, next);
}

/* In this order, no wait begins whose wakeup or end could be missed. */
static const struct sp_probe probes[] = {
	{ "sched_wakeup", on_wakeup },
	{ "sched_switch", on_switch },
	{ "sched_wakeup_new", on_first_wakeup },
	{}
};

/* A task that has run since the probes came has a slot by now, or is still running. */
static void begin_earlier_waits(struct sp_waits *waits, u64 start)
{
	struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		if (!sp_wait_is_timed(waits, task))
			continue;
		raw_spin_lock_irq(sp_wait_lock(waits, task->pid));
		if (!sp_task_is_on_cpu(task) && !READ_ONCE(task->exit_state) &&
		    !wait_of(waits, task))
			begin_wait(waits, task, start, task_is_running(task));
		raw_spin_unlock_irq(sp_wait_lock(waits, task->pid));
	}
	rcu_read_unlock();
}

static int probe_offcpu(const char *event)
{
	return arch_irq_work_has_interrupt() ? 0 : -EOPNOTSUPP;
}

static int start_offcpu(struct sp_event *event)
{
	struct sp_waits *waits = sp_waits_of(event);
	unsigned int i;
	int err;

	for (i = 0; i < SP_WAIT_LOCKS; i++)
		raw_spin_lock_init(&waits->locks[i].lock);
	waits->slots = kvcalloc(SP_NR_WAITS, sizeof(*waits->slots), GFP_KERNEL);
	if (!waits->slots)
		return -ENOMEM;

	err = sp_probes_register(probes, waits);
	if (err)
		kvfree(waits->slots);
	else
		begin_earlier_waits(waits, ktime_get_mono_fast_ns());
	return err;
}

static void stop_offcpu(struct sp_event *event)
{
	sp_probes_unregister(probes, sp_waits_of(event));
	kvfree(sp_waits_of(event)->slots);
}

const struct sp_source sp_source_offcpu = {
	.name = "off-cpu",
	.probe = probe_offcpu,
	.unit = STACKPROF_UNIT_WAITING_NS,
	.event_size = sizeof(struct sp_waits),
	.defers = true,
	.start = start_offcpu,
	.stop = stop_offcpu,
	.sweep = sp_waits_sweep,
};
