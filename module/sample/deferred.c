// SPDX-License-Identifier: GPL-2.0
#include <linux/ktime.h>
#include <linux/slab.h>

#include "module/channel/cgroup.h"
#include "module/arch/arch.h"
#include "module/sample/sample.h"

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

static void begin_event(struct sp_event_cpu *cpu, struct sp_deferred_slot *slot,
			struct pt_regs *regs, u64 weight)
{
	const struct sp_deferred *deferred = &cpu->deferred;
	const u32 max_depth = cpu->sampler->settings.max_depth;

	/* The user part ends like this if the task has left the CPU by the time of the walk. */
	slot->sample = (struct sp_sample) {
		.weight = weight,
		.frames = deferred->frames + (slot - deferred->slots) * max_depth,
		.comm = slot->comm,
		.cgroup = sp_cgroup_note(NULL, current),
		.user_end = sp_task_lacks_user_part(current) ?: STACKPROF_END_UNREADABLE,
	};
	slot->task = current;
	slot->is_wait = false;
	memcpy(slot->comm, current->comm, sizeof(slot->comm));
	sp_task_ids(cpu->sampler, current, &slot->sample.pid, &slot->sample.tid);
	sp_sample_kernel_part(cpu->sampler, &slot->sample, regs);
}

/*
 * Interrupts have been off for long. The newest slot then stands for all further events,
 * and keeps the stack of one of them, chosen by weight.
 */
static void merge_event(struct sp_event_cpu *cpu, struct pt_regs *regs, u64 weight)
{
	struct sp_deferred_slot *newest = slot_at(&cpu->deferred, cpu->deferred.head - 1);

	local64_inc(&cpu->throttled);
	newest->sample.weight += weight;
	if (sp_governor_draw(&cpu->governor, weight, newest->sample.weight))
		begin_event(cpu, newest, regs, newest->sample.weight);
}

static void add_event(struct sp_event_cpu *cpu, struct pt_regs *regs, u64 weight)
{
	struct sp_deferred *deferred = &cpu->deferred;
	const u64 start = ktime_get_mono_fast_ns();
	const u32 stride = sp_governor_stride(&cpu->governor, start);

	if (!sp_governor_draw(&cpu->governor, 1, stride)) {
		local64_inc(&cpu->throttled);
		return;
	}

	if (unlikely(is_full(deferred))) {
		merge_event(cpu, regs, weight * stride);
	} else {
		begin_event(cpu, slot_at(deferred, deferred->head), regs, weight * stride);
		commit(deferred);
	}
	sp_governor_charge(&cpu->governor, start, ktime_get_mono_fast_ns());
}

void sp_defer_event(struct sp_event_cpu *cpu, struct pt_regs *regs, u64 weight)
{
	unsigned long flags;

	local_irq_save(flags);
	if (!cpu->active || !sp_target_was_interrupted(&cpu->sampler->target))
		goto out;

	if (unlikely(this_cpu_xchg(cpu->event->cpus->busy, 1))) {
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
static u64 thin_wait(struct sp_event_cpu *cpu, u64 length, u64 min_wait, u64 bar)
{
	if (sp_governor_draw(&cpu->governor, length, bar))
		return max(length, bar);
	if (length && length >= min_wait)
		local64_inc(&cpu->throttled);
	return 0;
}

void sp_defer_wait(struct sp_event_cpu *cpu, const struct task_struct *task, u64 asleep,
		   u64 runnable)
{
	const u64 min_wait = (u64)cpu->sampler->settings.min_wait_us * NSEC_PER_USEC;
	struct sp_deferred_slot *slot;
	u64 bar;

	if (!cpu->active)
		return;

	bar = sp_governor_stride(&cpu->governor, ktime_get_mono_fast_ns()) - 1;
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

static void complete_wait(struct sp_event_cpu *cpu, const struct sp_deferred_slot *slot)
{
	struct pt_regs *regs = sp_arch_irq_regs();

	if (!regs || slot->task != current) {
		local64_inc(&cpu->lost);
		return;
	}

	sp_sample_kernel_part(cpu->sampler, &cpu->shared->sample, regs);
	if (slot->sample.weight)
		sp_sample_finish(cpu, slot->sample.weight, STACKPROF_SAMPLE_ASLEEP);
	if (slot->runnable)
		sp_sample_finish(cpu, slot->runnable, STACKPROF_SAMPLE_RUNNABLE);
}

static void complete_event(struct sp_event_cpu *cpu, struct sp_deferred_slot *slot)
{
	struct sp_sample *begun = &slot->sample, *sample = &cpu->shared->sample;

	/* An NMI came in the first half of a task switch. */
	if (unlikely(slot->task != current)) {
		begun->time = sample->time;
		sp_sample_submit(cpu, begun);
		return;
	}

	sp_copy_frames(sample->frames, begun->frames, begun->nr_kernel);
	sample->nr_kernel = begun->nr_kernel;
	sample->kernel_end = begun->kernel_end;
	sample->generation = begun->generation;
	sp_sample_finish(cpu, begun->weight, 0);
}

/* What an NMI adds meanwhile raises the interrupt again. */
static void complete_queued(struct irq_work *work)
{
	struct sp_event_cpu *cpu = container_of(work, struct sp_event_cpu, deferred.work);
	struct sp_deferred *deferred = &cpu->deferred;
	const unsigned int head = READ_ONCE(deferred->head);
	const u64 start = ktime_get_mono_fast_ns();
	struct sp_deferred_slot *slot;

	sp_sample_enter();
	cpu->shared->sample.time = start;
	cpu->shared->sample.from_user_mode = false;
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
	sp_sample_leave();
	sp_governor_charge(&cpu->governor, start, ktime_get_mono_fast_ns());
}

int sp_deferred_init(struct sp_deferred *deferred, u32 max_depth)
{
	*deferred = (struct sp_deferred) {
		.work = IRQ_WORK_INIT_HARD(complete_queued),
		.frames = kvmalloc_array(SP_DEFERRED_SLOTS * max_depth, sizeof(u64), GFP_KERNEL),
		.slots = kcalloc(SP_DEFERRED_SLOTS, sizeof(*deferred->slots), GFP_KERNEL),
	};
	return deferred->frames && deferred->slots ? 0 : -ENOMEM;
}

void sp_deferred_free(struct sp_deferred *deferred)
{
	if (deferred->slots)
		irq_work_sync(&deferred->work);
	kvfree(deferred->frames);
	kfree(deferred->slots);
	*deferred = (struct sp_deferred) {};
}
