// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/clock.h>

#include "module/arch/arch.h"
#include "module/sample.h"
#include "module/tally.h"
#include "module/target.h"

static bool is_full(const struct sp_deferred *deferred)
{
	return deferred->head - READ_ONCE(deferred->tail) == SP_DEFERRED_SLOTS;
}

static struct sp_deferred_slot *slot_at(struct sp_deferred *deferred, unsigned int position)
{
	return &deferred->slots[position % SP_DEFERRED_SLOTS];
}

/* Both ends of the queue are on this CPU, so the compiler is all that needs a barrier. */
static void commit(struct sp_deferred *deferred)
{
	barrier();
	WRITE_ONCE(deferred->head, deferred->head + 1);
	irq_work_queue(&deferred->work);
}

static void begin_event(struct sp_deferred *deferred, struct sp_deferred_slot *slot,
			struct pt_regs *regs, u64 weight)
{
	/* The user part ends like this if the task has left the CPU by the time of the walk. */
	slot->sample = (struct sp_sample) {
		.weight = weight,
		.frames = deferred->frames + (slot - deferred->slots) * sp_run.settings.max_depth,
		.comm = slot->comm,
		.user_end = sp_task_lacks_user_part() ?: STACKPROF_END_UNREADABLE,
	};
	slot->task = current;
	slot->is_wait = false;
	memcpy(slot->comm, current->comm, sizeof(slot->comm));
	sp_current_ids(&slot->sample.pid, &slot->sample.tid);
	sp_sample_kernel_part(&slot->sample, regs);
}

/*
 * Interrupts have been off for long. The newest slot then stands for all further events,
 * and keeps the stack of one of them, chosen by weight.
 */
static void merge_event(struct sp_cpu *cpu, struct pt_regs *regs, u64 weight)
{
	struct sp_deferred_slot *newest = slot_at(&cpu->deferred, cpu->deferred.head - 1);

	local64_inc(&cpu->throttled);
	newest->sample.weight += weight;
	if (sp_governor_draw(&cpu->governor, weight, newest->sample.weight))
		begin_event(&cpu->deferred, newest, regs, newest->sample.weight);
}

static void add_event(struct sp_cpu *cpu, struct pt_regs *regs, u64 weight)
{
	struct sp_deferred *deferred = &cpu->deferred;
	const u64 start = local_clock();
	const u32 stride = sp_governor_stride(&cpu->governor, start);

	if (!sp_governor_draw(&cpu->governor, 1, stride)) {
		local64_inc(&cpu->throttled);
		return;
	}

	if (unlikely(is_full(deferred))) {
		merge_event(cpu, regs, weight * stride);
	} else {
		begin_event(deferred, slot_at(deferred, deferred->head), regs, weight * stride);
		commit(deferred);
	}
	sp_governor_charge(&cpu->governor, start, local_clock());
}

void sp_defer_event(struct pt_regs *regs, u64 weight)
{
	unsigned long flags;
	struct sp_cpu *cpu;

	local_irq_save(flags);
	cpu = this_cpu_ptr(sp_run.cpus);
	if (!cpu->active || !sp_target_was_interrupted())
		goto out;

	if (unlikely(this_cpu_xchg(sp_run.cpus->busy, 1))) {
		local64_inc(&cpu->lost);
		goto out;
	}
	add_event(cpu, regs, weight);
	barrier();
	WRITE_ONCE(cpu->busy, 0);
out:
	local_irq_restore(flags);
}

/*
 * A wait shorter than @bar is sampled in proportion to its length, and then weighs @bar.
 * Returns its weight, or 0.
 */
static u64 thin_wait(struct sp_cpu *cpu, u64 length, u64 min_wait, u64 bar)
{
	if (sp_governor_draw(&cpu->governor, length, bar))
		return max(length, bar);
	if (length && length >= min_wait)
		local64_inc(&cpu->throttled);
	return 0;
}

void sp_defer_wait(const struct task_struct *task, u64 asleep, u64 runnable)
{
	const u64 min_wait = (u64)sp_run.settings.min_wait_us * NSEC_PER_USEC;
	struct sp_cpu *cpu = this_cpu_ptr(sp_run.cpus);
	struct sp_deferred_slot *slot;
	u64 bar;

	if (!cpu->active)
		return;

	bar = sp_governor_stride(&cpu->governor, local_clock()) - 1;
	bar = min_wait + bar * clamp_t(u64, min_wait, NSEC_PER_USEC, NSEC_PER_MSEC);
	asleep = thin_wait(cpu, asleep, min_wait, bar);
	runnable = thin_wait(cpu, runnable, min_wait, bar);
	if (!asleep && !runnable)
		return;
	if (unlikely(is_full(&cpu->deferred))) {
		local64_inc(&cpu->lost);
		return;
	}

	slot = slot_at(&cpu->deferred, cpu->deferred.head);
	slot->task = task;
	slot->is_wait = true;
	slot->sample.weight = asleep;
	slot->runnable = runnable;
	commit(&cpu->deferred);
}

static void complete_wait(struct sp_cpu *cpu, const struct sp_deferred_slot *slot)
{
	struct pt_regs *regs = sp_arch_irq_regs();

	if (!regs || slot->task != current) {
		local64_inc(&cpu->lost);
		return;
	}

	sp_sample_kernel_part(&cpu->sample, regs);
	if (slot->sample.weight)
		sp_sample_finish(cpu, slot->sample.weight, STACKPROF_SAMPLE_ASLEEP);
	if (slot->runnable)
		sp_sample_finish(cpu, slot->runnable, STACKPROF_SAMPLE_RUNNABLE);
}

static void complete_event(struct sp_cpu *cpu, struct sp_deferred_slot *slot)
{
	struct sp_sample *begun = &slot->sample;

	/* An NMI came in the first half of a task switch. */
	if (unlikely(slot->task != current)) {
		rcu_read_lock();
		if (begun->nr_kernel)
			sp_tallies_add(begun->frames, begun->nr_kernel);
		rcu_read_unlock();
		sp_sample_submit(cpu, begun);
		return;
	}

	memcpy(cpu->sample.frames, begun->frames, begun->nr_kernel * sizeof(*begun->frames));
	cpu->sample.nr_kernel = begun->nr_kernel;
	cpu->sample.kernel_end = begun->kernel_end;
	sp_sample_finish(cpu, begun->weight, 0);
}

/* What an NMI adds meanwhile raises the interrupt again. */
static void complete_queued(struct irq_work *work)
{
	struct sp_cpu *cpu = container_of(work, struct sp_cpu, deferred.work);
	struct sp_deferred *deferred = &cpu->deferred;
	const unsigned int head = READ_ONCE(deferred->head);
	const u64 start = local_clock();
	struct sp_deferred_slot *slot;

	while (deferred->tail != head) {
		barrier();
		slot = slot_at(deferred, deferred->tail);
		if (slot->is_wait)
			complete_wait(cpu, slot);
		else
			complete_event(cpu, slot);
		barrier();
		WRITE_ONCE(deferred->tail, deferred->tail + 1);
	}
	sp_governor_charge(&cpu->governor, start, local_clock());
}

void sp_deferred_init(struct sp_deferred *deferred, u64 *frames)
{
	deferred->work = IRQ_WORK_INIT_HARD(complete_queued);
	deferred->head = 0;
	deferred->tail = 0;
	deferred->frames = frames;
}
