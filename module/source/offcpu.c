// SPDX-License-Identifier: GPL-2.0
/*
 * The "off-cpu" event. Leaving a CPU and being woken only note the time. The
 * stack is walked when the task runs again, since it has not changed in between.
 *
 * Tasks move between cgroups while they wait. So waits are timed whatever the
 * cgroup, and each belongs to the one that its task is in when it ends.
 */
#include <linux/hash.h>
#include <linux/slab.h>

#include "module/base/tracepoint.h"
#include "module/source/source.h"

#define WAIT_BITS	17
#define WAYS		8

/* A slot is claimed by its tid. The scheduler orders all else that is done to it. */
struct wait {
	pid_t tid;
	u64 left_at;
	u64 woken_at;
};

/* With @saw_all_leave, a task without a slot must have been waiting since before the start. */
struct offcpu {
	struct sp_event event;
	struct wait *waits;
	u64 started_at;
	bool saw_all_leave;
};

static struct wait *find_wait(struct offcpu *offcpu, pid_t tid, pid_t holder)
{
	struct wait *wait = &offcpu->waits[hash_32(tid, WAIT_BITS)];
	unsigned int way;

	for (way = 0; way < WAYS; way++, wait++)
		if (READ_ONCE(wait->tid) == holder &&
		    (holder || !cmpxchg(&wait->tid, 0, tid)))
			return wait;
	return NULL;
}

static struct wait *begin_wait(struct offcpu *offcpu, struct task_struct *task, u64 now)
{
	struct wait *wait = find_wait(offcpu, task->pid, task->pid) ?:
			    find_wait(offcpu, task->pid, 0);

	if (!wait) {
		WRITE_ONCE(offcpu->saw_all_leave, false);
		if (sp_target_matches(&offcpu->event.sampler->target, task))
			local64_inc(&this_cpu_ptr(offcpu->event.cpus)->lost);
		return NULL;
	}
	wait->left_at = now;
	wait->woken_at = 0;
	return wait;
}

static bool is_timed(struct offcpu *offcpu, const struct task_struct *task)
{
	return task->pid && sp_target_has_process(&offcpu->event.sampler->target, task);
}

/* A task can be woken before it has left its CPU, and then it did not wait. */
static bool is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	return READ_ONCE(task->on_cpu);
#else
	return task == current;
#endif
}

static void on_wakeup(void *data, struct task_struct *task)
{
	struct offcpu *offcpu = data;
	struct wait *wait;

	if (!is_timed(offcpu, task) || is_on_cpu(task))
		return;

	wait = find_wait(offcpu, task->pid, task->pid);
	if (!wait && READ_ONCE(offcpu->saw_all_leave))
		wait = begin_wait(offcpu, task, offcpu->started_at);
	if (wait && !wait->woken_at)
		wait->woken_at = ktime_get_mono_fast_ns();
}

/* The fast clock may step back a little when it is adjusted. */
static u64 time_between(u64 from, u64 to)
{
	return max_t(s64, to - from, 0);
}

static void end_wait(struct offcpu *offcpu, struct task_struct *task)
{
	struct wait *wait = find_wait(offcpu, task->pid, task->pid);
	u64 asleep, runnable, woken_at;

	if (!wait)
		return;

	woken_at = wait->woken_at ?: wait->left_at;
	asleep = time_between(wait->left_at, woken_at);
	runnable = time_between(woken_at, ktime_get_mono_fast_ns());
	/* Pairs with the cmpxchg() of the slot's next holder. */
	smp_store_release(&wait->tid, 0);

	if (sp_target_matches(&offcpu->event.sampler->target, task))
		sp_defer_wait(this_cpu_ptr(offcpu->event.cpus), task, asleep, runnable);
}

static void on_switch(void *offcpu, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	if (is_timed(offcpu, prev) && prev_state != TASK_DEAD)
		begin_wait(offcpu, prev, ktime_get_mono_fast_ns());
	if (is_timed(offcpu, next))
		end_wait(offcpu, next);
}

static const struct sp_probe probes[] = {
	{ "sched_switch", on_switch },
	{ "sched_wakeup", on_wakeup },
	{}
};

static int probe_offcpu(const char *event)
{
	return arch_irq_work_has_interrupt() ? 0 : -EOPNOTSUPP;
}

static int start_offcpu(struct sp_event *event)
{
	struct offcpu *offcpu = container_of(event, struct offcpu, event);
	int err;

	offcpu->waits = kvcalloc(BIT(WAIT_BITS) + WAYS, sizeof(*offcpu->waits), GFP_KERNEL);
	if (!offcpu->waits)
		return -ENOMEM;

	offcpu->saw_all_leave = true;
	offcpu->started_at = ktime_get_mono_fast_ns();
	err = sp_probes_register(probes, offcpu);
	if (err)
		kvfree(offcpu->waits);
	return err;
}

static void stop_offcpu(struct sp_event *event)
{
	struct offcpu *offcpu = container_of(event, struct offcpu, event);

	sp_probes_unregister(probes, offcpu);
	kvfree(offcpu->waits);
}

const struct sp_source sp_source_offcpu = {
	.name = "off-cpu",
	.probe = probe_offcpu,
	.unit = STACKPROF_UNIT_WAITING_NS,
	.event_size = sizeof(struct offcpu),
	.defers = true,
	.start = start_offcpu,
	.stop = stop_offcpu,
};
