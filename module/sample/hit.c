// SPDX-License-Identifier: GPL-2.0
#include <linux/irqflags.h>
#include <linux/ktime.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>

#include "module/arch/arch.h"
#include "module/object/symbol.h"
#include "module/sample/hit.h"
#include "module/sample/kernel.h"
#include "module/sample/sample.h"

/* After a pause this long, what was left out of a burst has nothing to do with the next hit. */
#define PAUSE			(HZ / 10)
/* Unless a period is given, allocations are sampled this finely, up to the second limit. */
#define SAMPLES_OF_ALL_BYTES	SZ_16K
#define MAX_BYTES_A_SAMPLE	SZ_512K

static struct sp_hits *hits_of(struct sp_event_cpu *cpu)
{
	return container_of(cpu, struct sp_hits, cpu);
}

static noinline void walk_kernel(const struct sp_sampler *sampler, struct sp_sample *sample,
				 const struct sp_hit *hit)
{
	enum sp_start start = SP_START_AT_CALL;
	struct pt_regs regs;

	if (hit->regs) {
#ifdef CONFIG_KPROBES
		regs = *hit->regs;
		instruction_pointer_set(&regs, hit->pc);
#endif
		if (!sp_arch_leave_function(&regs))
			start = SP_START_AT_ENTRY;
	} else if (!sp_arch_caller_regs(&regs, hit->pc, hit->frame)) {
		sample->frames[sample->nr_kernel++] = stackprof_frame(hit->pc, STACKPROF_BY_TABLE);
		sample->kernel_end = STACKPROF_END_NO_RULE;
		return;
	}

	sample->kernel_end = sp_walk_kernel(&regs, start, &sampler->settings, sample->frames,
					    &sample->nr_kernel);
	if (hit->regs && start == SP_START_AT_CALL)
		sp_sample_add_leaf(sampler, sample, hit->pc);
}

static void begin(struct sp_event_cpu *cpu, const struct sp_hit *hit, u64 time)
{
	struct sp_sample *sample = &cpu->shared->sample;

	sample->time = time;
	sample->from_user_mode = false;
	sample->generation = sp_symbols_generation();
	sample->nr_kernel = 0;
	sample->kernel_end = STACKPROF_END_ABSENT;
	if (hit->pc)
		walk_kernel(cpu->sampler, sample, hit);
}

static void pay(struct sp_hits *hits, u64 start)
{
	const u64 end = ktime_get_mono_fast_ns();

	if (hits->spent < sp_governor_grace())
		hits->spent += max_t(s64, end - start, 0);
	else
		sp_governor_charge(&hits->cpu.governor, start, end);
}

/* Gives the weight that is carried to the last sample's stack, if the buffer still has that. */
static void settle(struct sp_hits *hits)
{
	struct sp_event_cpu *cpu = &hits->cpu;
	struct sp_sample *sample = &cpu->shared->sample;

	if (!hits->carried || !sample->weight || sample->event != cpu->event->index ||
	    (sample->flags & STACKPROF_SAMPLE_SPILLED))
		return;
	sample->time = ktime_get_mono_fast_ns();
	sample->weight = hits->carried;
	sample->comm = hits->comm;
	sp_sample_submit(cpu, sample);
	hits->carried = 0;
}

static u32 stride_for_frequency(struct sp_hits *hits, u32 frequency)
{
	const unsigned long age = jiffies - hits->second;

	if (age >= HZ) {
		hits->in_last_second = age < 2 * HZ ? hits->in_second : 0;
		hits->in_second = 0;
		hits->second = jiffies;
	}
	return max(hits->in_second, hits->in_last_second) / frequency;
}

static void update_stride(struct sp_hits *hits)
{
	const struct stackprof_event *request = hits->cpu.event->request;

	hits->stride = 1;
	hits->stride_at = jiffies;
	if (hits->spent >= sp_governor_grace())
		hits->stride = sp_governor_stride(&hits->cpu.governor, ktime_get_mono_fast_ns());
	if (!request->period && request->unit != STACKPROF_UNIT_BYTES)
		hits->stride = max(hits->stride, stride_for_frequency(hits, request->frequency));
}

/* One hit of each period is picked, by chance, so that no loop can fall into step. */
static bool is_picked(struct sp_hits *hits, u64 period)
{
	if (!hits->left) {
		hits->left = period;
		hits->picked = false;
	}
	hits->left--;
	if (hits->picked)
		return false;
	hits->picked = sp_governor_draw(&hits->cpu.governor, 1, hits->left + 1);
	return hits->picked;
}

static bool take_hit(struct sp_hits *hits, const struct sp_hit *hit)
{
	struct sp_event_cpu *cpu = &hits->cpu;
	const u64 period = cpu->event->request->period;
	u64 start;

	hits->in_second++;
	if (period > 1 && !is_picked(hits, period))
		return false;
	hits->carried += period ?: 1;
	if (!sp_governor_draw(&cpu->governor, 1, hits->stride)) {
		if (period)
			local64_inc(&cpu->throttled);
		return false;
	}

	start = ktime_get_mono_fast_ns();
	begin(cpu, hit, start);
	sp_sample_finish(cpu, hits->carried, 0);
	memcpy(hits->comm, current->comm, sizeof(hits->comm));
	hits->carried = 0;
	pay(hits, start);
	return true;
}

/* A spill serves only one sample. */
static void add_calls(struct sp_event_cpu *cpu, u64 bytes, u64 each)
{
	struct sp_sample *sample = &cpu->shared->sample;
	u64 calls, rest;

	calls = div64_u64_rem(bytes, each, &rest);
	sample->weight = calls + sp_governor_draw(&cpu->governor, rest, each);
	if (sample->flags & STACKPROF_SAMPLE_SPILLED)
		sp_sample_finish(cpu, sample->weight, 0);
	else
		sp_sample_submit(cpu, sample);
}

/*
 * An allocation smaller than the bar is sampled in proportion to its size, and then weighs the
 * bar. That follows only from the past, so it can rise with no bias.
 */
static bool take_allocation(struct sp_hits *hits, const struct sp_hit *hit)
{
	struct sp_event_cpu *cpu = &hits->cpu;
	const u64 usual = cpu->event->request->period ?:
			  clamp_t(u64, hits->bytes / SAMPLES_OF_ALL_BYTES, 1, MAX_BYTES_A_SAMPLE);
	const u64 bar = min_t(u64, usual, U32_MAX) * hits->stride, size = hit->bytes ?: 1;
	u64 start;

	hits->bytes += hit->bytes;
	if (!sp_governor_draw(&cpu->governor, size, bar)) {
		if (hits->stride > 1 && sp_governor_draw(&cpu->governor, size, usual))
			local64_inc(&cpu->throttled);
		return false;
	}

	start = ktime_get_mono_fast_ns();
	begin(cpu, hit, start);
	sp_sample_finish(cpu, hit->bytes ? max(size, bar) : 0, 0);
	if (hit->calls)
		add_calls(this_cpu_ptr(hit->calls->cpus), max(size, bar), size);
	pay(hits, start);
	return true;
}

static void take(struct sp_hits *hits, const struct sp_hit *hit)
{
	const unsigned long pause = jiffies - hits->stride_at;

	if (pause > PAUSE)
		settle(hits);
	if (pause || !hits->stride)
		update_stride(hits);
	if (hits->cpu.event->request->unit == STACKPROF_UNIT_BYTES ? take_allocation(hits, hit) :
								     take_hit(hits, hit))
		update_stride(hits);
}

/* Unlike an interrupt, a probe gets no stack of its own. */
static bool can_sample(void)
{
	const unsigned long room = (unsigned long)__builtin_frame_address(0) -
				   (unsigned long)task_stack_page(current);

	return !raw_cpu_read(sp_sampling) && room > THREAD_SIZE / 4 && rcu_is_watching();
}

/*
 * Whatever is called here can be probed too, down to turning interrupts off. So nothing is, until
 * sp_sample_enter() keeps such a hit out. Where an interrupt could have come, the walk may do all
 * that it does in one.
 */
void sp_hit(struct sp_event *event, const struct sp_hit *hit)
{
	struct sp_event_cpu *cpu;
	unsigned long flags;
	bool irqs_were_on;

	preempt_disable_notrace();
	raw_local_irq_save(flags);
	cpu = raw_cpu_ptr(event->cpus);
	if (!cpu->active || !sp_target_has_process(&cpu->sampler->target, current))
		goto out;
	if (unlikely(!can_sample())) {
		local64_inc(&cpu->lost);
		goto out;
	}

	sp_sample_enter();
	irqs_were_on = !raw_irqs_disabled_flags(flags);
	if (irqs_were_on)
		trace_hardirqs_off();
	if (sp_target_matches(&cpu->sampler->target, current)) {
		cpu->shared->user.lockless = !irqs_were_on;
		take(hits_of(cpu), hit);
		cpu->shared->user.lockless = false;
	}
	if (irqs_were_on)
		trace_hardirqs_on();
	sp_sample_leave();
out:
	raw_local_irq_restore(flags);
	preempt_enable_notrace();
}

void sp_hits_stop(struct sp_event_cpu *cpu)
{
	struct sp_hits *hits = hits_of(cpu);

	sp_sample_enter();
	settle(hits);
	local64_add(div64_u64(hits->carried, cpu->event->request->period ?: 1), &cpu->lost);
	hits->carried = 0;
	sp_sample_leave();
}
