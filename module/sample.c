// SPDX-License-Identifier: GPL-2.0
/*
 * Takes one sample: the kernel part wherever the source fired, the user part
 * always in a hard interrupt, where the mmap lock may be tried and released.
 */
#include <linux/math64.h>
#include <linux/sched/clock.h>

#include "module/arch/arch.h"
#include "module/sample.h"
#include "module/tally.h"
#include "module/target.h"
#include "module/unwind/kernel.h"

/* Only interrupts on this CPU compete, and the claim may be an NMI's. */
static bool claim(struct sp_cpu *cpu)
{
	if (!this_cpu_xchg(sp_run.cpus->busy, 1))
		return true;
	local64_inc(&cpu->lost);
	return false;
}

static void release(struct sp_cpu *cpu)
{
	barrier();
	WRITE_ONCE(cpu->busy, 0);
}

/* Lost samples use up numbers too, so that a reader sees the gap. */
static u32 next_seq(struct sp_cpu *cpu)
{
	return local64_read(&cpu->samples) + local64_read(&cpu->lost);
}

static void write_sample(struct sp_cpu *cpu, struct sp_sample *sample)
{
	if (unlikely(!sp_stream_sample(sample, &cpu->announced))) {
		local64_inc(&cpu->lost);
		return;
	}
	local64_inc(&cpu->samples);
	if (sample->flags & STACKPROF_SAMPLE_SPILLED)
		local64_inc(&cpu->spilled);
}

void sp_sample_submit(struct sp_cpu *cpu, struct sp_sample *sample)
{
	sample->seq = next_seq(cpu);
	write_sample(cpu, sample);
}

static void take_kernel_part(struct sp_sample *sample, struct pt_regs *regs)
{
	sample->nr_kernel = 0;
	sample->kernel_end = STACKPROF_END_ABSENT;
	if (user_mode(regs))
		return;

	sample->kernel_end = sp_walk_kernel(regs, &sp_run.settings, sample->frames,
					    &sample->nr_kernel);
}

static void finish(struct sp_cpu *cpu, u64 weight, unsigned int flags)
{
	struct sp_sample *sample = &cpu->sample;

	sample->seq = next_seq(cpu);
	sample->weight = weight;
	sample->flags = flags;
	sample->pid = current->tgid;
	sample->tid = current->pid;
	sample->comm = current->comm;

	rcu_read_lock();
	if (sample->nr_kernel)
		sp_tallies_add(sample->frames, sample->nr_kernel);
	sp_walk_task(&cpu->user, sample, &cpu->announced);
	rcu_read_unlock();
	write_sample(cpu, sample);
}

u64 sp_sample_tick(struct pt_regs *regs, u64 weight)
{
	struct sp_cpu *cpu = this_cpu_ptr(sp_run.cpus);
	const bool timed = sp_governor_times_tick(&cpu->governor);
	u64 start = timed ? local_clock() : 0;
	u64 pause, skipped;

	/* No other context samples during a run of ticks, so there is nothing to claim. */
	if (sp_target_matches(current)) {
		take_kernel_part(&cpu->sample, regs);
		finish(cpu, weight, 0);
	}
	if (!timed)
		return sp_run.period;

	pause = sp_governor_charge_tick(&cpu->governor, start, local_clock(), sp_run.period);
	if (likely(pause <= sp_run.period))
		return sp_run.period;

	skipped = div64_u64(pause, sp_run.period);
	local64_add(skipped, &cpu->throttled);
	return (skipped + 1) * sp_run.period;
}

void sp_sample_event(struct pt_regs *regs, u64 weight)
{
	struct sp_cpu *cpu = this_cpu_ptr(sp_run.cpus);
	u64 start;

	if (!READ_ONCE(cpu->active) || !sp_target_matches(current) || !claim(cpu))
		return;

	cpu->carried += weight;
	start = local_clock();
	if (!sp_governor_allows(&cpu->governor, start)) {
		local64_inc(&cpu->throttled);
		release(cpu);
		return;
	}

	take_kernel_part(&cpu->sample, regs);
	sp_governor_charge(&cpu->governor, start, local_clock());
	cpu->task = current;
	irq_work_queue(&cpu->handover);
}

void sp_sample_wait(const struct task_struct *task, u64 asleep, u64 runnable)
{
	struct sp_cpu *cpu = this_cpu_ptr(sp_run.cpus);

	if (!READ_ONCE(cpu->active) || !claim(cpu))
		return;

	/* One task's wait cannot be carried over to another's, so it is lost. */
	if (!sp_governor_allows(&cpu->governor, local_clock())) {
		local64_inc(&cpu->throttled);
		local64_inc(&cpu->lost);
		release(cpu);
		return;
	}

	cpu->task = task;
	cpu->asleep = asleep;
	cpu->runnable = runnable;
	irq_work_queue(&cpu->handover);
}

static void sample_wait(struct sp_cpu *cpu)
{
	struct pt_regs *regs = sp_arch_irq_regs();

	if (!regs) {
		local64_inc(&cpu->lost);
		return;
	}

	take_kernel_part(&cpu->sample, regs);
	if (cpu->asleep)
		finish(cpu, cpu->asleep, STACKPROF_SAMPLE_ASLEEP);
	if (cpu->runnable)
		finish(cpu, cpu->runnable, STACKPROF_SAMPLE_RUNNABLE);
}

static void take_over(struct irq_work *work)
{
	struct sp_cpu *cpu = container_of(work, struct sp_cpu, handover);
	u64 start = local_clock();

	if (cpu->task != current)
		local64_inc(&cpu->lost);
	else if (cpu->asleep || cpu->runnable)
		sample_wait(cpu);
	else
		finish(cpu, cpu->carried, 0);

	cpu->carried = 0;
	sp_governor_charge(&cpu->governor, start, local_clock());
	release(cpu);
}

void sp_sample_init_cpu(struct sp_cpu *cpu)
{
	cpu->handover = IRQ_WORK_INIT_HARD(take_over);
	cpu->asleep = 0;
	cpu->runnable = 0;
	cpu->carried = 0;
	memset(&cpu->announced, 0, sizeof(cpu->announced));
	sp_governor_reset(&cpu->governor);
}
