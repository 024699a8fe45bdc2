// SPDX-License-Identifier: GPL-2.0
/*
 * Samples the threads that are waiting, without waking or stopping them. A worker adopts the
 * address space of each, and then walks it as an interrupt would. The thread is held back only
 * while its kernel stack is read. If it has run by the end of the walk, that is thrown away:
 * the scheduler has sampled the wait.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "module/arch/arch.h"
#include "module/object/symbol.h"
#include "module/sample/maps.h"
#include "module/source/waits.h"

/* Thousands of threads can fill a ring, so a sweep waits for the reader; this often in all. */
#define MAX_PAUSES	400
#define PAUSE_US	5000

/**
 * struct sweep - one pass over the slots
 * @work: runs it
 * @waits: the event
 * @nr_pauses: so far
 * @spilled: the last sample was
 * @is_crowded: and left its ring half full
 */
struct sweep {
	struct work_struct work;
	struct sp_waits *waits;
	unsigned int nr_pauses;
	bool spilled;
	bool is_crowded;
};

/* With the task's lock. A task that has exec'd since has another address space. */
static bool is_fit(const struct sp_waits *waits, const struct sp_wait *wait,
		   struct task_struct *task)
{
	struct sp_sampler *sampler = waits->event.sampler;

	return wait->tid == task->pid && !sp_task_is_on_cpu(task) && !READ_ONCE(task->exit_state) &&
	       (task->mm == current->mm || sp_task_lacks_user_part(task)) &&
	       sp_target_matches(&sampler->target, task) &&
	       cpumask_test_cpu(task_cpu(task), &sampler->target.cpus);
}

/* Likewise. Takes what was spent in one state off the wait, and puts it in @sample. */
static void take_time(struct sp_wait *wait, struct sp_sample *sample)
{
	const u64 now = ktime_get_mono_fast_ns();
	const bool asleep = !wait->woken_at || wait->woken_at > wait->since;

	sample->time = now;
	sample->weight = sp_time_between(wait->since, asleep ? wait->woken_at ?: now : now);
	sample->flags |= asleep ? STACKPROF_SAMPLE_ASLEEP : STACKPROF_SAMPLE_RUNNABLE;
	wait->since += sample->weight;
}

static void submit(struct sweep *sweep, struct sp_event_cpu *cpu, const struct task_struct *task)
{
	struct sp_writer *writer = cpu->shared->user.writer;

	sp_writer_set_elsewhere(writer, task_cpu(task) + 1);
	sp_sample_submit(cpu, &cpu->shared->sample);
	sp_writer_set_elsewhere(writer, 0);
	sweep->spilled |= cpu->shared->sample.flags & STACKPROF_SAMPLE_SPILLED;
	sweep->is_crowded = sp_ring_used(&writer->ring) > writer->ring.size / 2;
}

/* With interrupts off. Returns whether a runnable part of the wait is left. */
static bool sample_wait(struct sweep *sweep, struct sp_wait *wait, struct task_struct *task)
{
	struct sp_event_cpu *cpu = this_cpu_ptr(sweep->waits->event.cpus);
	raw_spinlock_t *lock = sp_wait_lock(sweep->waits, task->pid);
	struct sp_sample *sample = &cpu->shared->sample;
	struct pt_regs regs;
	bool is_same, more;
	u64 since;

	/* There was no memory when this CPU came online. */
	if (!sample->frames)
		return false;

	raw_spin_lock(lock);
	since = wait->since;
	if (!is_fit(sweep->waits, wait, task)) {
		raw_spin_unlock(lock);
		return false;
	}
	*sample = (struct sp_sample) { .frames = sample->frames };
	sample->generation = sp_symbols_generation();
	sample->kernel_end = sp_arch_walk_blocked(task, sample->frames,
						  cpu->sampler->settings.max_depth,
						  &sample->nr_kernel);
	sp_walk_prepare_blocked(&cpu->shared->user, sample, task, &regs);
	raw_spin_unlock(lock);

	sp_sample_set_task(cpu, task);
	sp_walk_blocked(&cpu->shared->user, sample);

	raw_spin_lock(lock);
	is_same = wait->tid == task->pid && wait->since == since;
	if (is_same)
		take_time(wait, sample);
	more = is_same && wait->woken_at && (sample->flags & STACKPROF_SAMPLE_ASLEEP);
	raw_spin_unlock(lock);
	if (sample->weight)
		submit(sweep, cpu, task);
	return more;
}

static void sweep_task(struct sweep *sweep, struct sp_wait *wait, struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);
	unsigned int nr_parts = 0;
	bool more;

	if (mm)
		kthread_use_mm(mm);
	do {
		local_irq_disable();
		sp_sample_enter();
		more = sample_wait(sweep, wait, task);
		sp_sample_leave();
		local_irq_enable();
	} while (more && ++nr_parts < 2);
	if (mm) {
		kthread_unuse_mm(mm);
		mmput_async(mm);
	}
}

static void keep_pace(struct sweep *sweep)
{
	struct sp_sampler *sampler = sweep->waits->event.sampler;

	if (sweep->spilled)
		sp_maps_flush(sampler->maps);
	if (sweep->is_crowded && sweep->nr_pauses++ < MAX_PAUSES)
		usleep_range(PAUSE_US, 2 * PAUSE_US);
	sweep->spilled = false;
	sweep->is_crowded = false;
	cond_resched();
}

static struct task_struct *get_target(struct sp_waits *waits, pid_t tid)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	task = task && sp_target_matches(&waits->event.sampler->target, task) ?
	       get_task_struct(task) : NULL;
	rcu_read_unlock();
	return task;
}

static void sweep_slots(struct work_struct *work)
{
	struct sweep *sweep = container_of(work, struct sweep, work);
	struct sp_wait *wait, *const end = sweep->waits->slots + SP_NR_WAITS;
	struct task_struct *task;

	for (wait = sweep->waits->slots; wait != end; wait++) {
		const pid_t tid = READ_ONCE(wait->tid);

		task = unlikely(tid) ? get_target(sweep->waits, tid) : NULL;
		if (!task)
			continue;
		sweep_task(sweep, wait, task);
		put_task_struct(task);
		keep_pace(sweep);
	}
}

void sp_waits_sweep(struct sp_event *event)
{
	struct sweep sweep = { .waits = sp_waits_of(event) };

	/*
	 * At the start, a task can have been given a slot when it was already past the scheduler's
	 * probe. Its lock would not hold that one back, until the switch is over.
	 */
	if (!sweep.waits->has_swept)
		synchronize_rcu_expedited();
	sweep.waits->has_swept = true;

	INIT_WORK_ONSTACK(&sweep.work, sweep_slots);
	queue_work(sp_workqueue, &sweep.work);
	flush_work(&sweep.work);
	destroy_work_on_stack(&sweep.work);
}
