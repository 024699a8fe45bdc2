// SPDX-License-Identifier: GPL-2.0
/*
 * Takes one sample: the kernel part wherever the source fired, the user part
 * always in a hard interrupt, where the mmap lock may be tried and released.
 */
#include <linux/pid.h>

#include "module/sample.h"
#include "module/tally.h"
#include "module/target.h"
#include "module/unwind/kernel.h"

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

void sp_current_ids(u32 *pid, u32 *tid)
{
	struct pid_namespace *pid_ns = sp_run.pid_ns;

	*pid = unlikely(pid_ns) ? task_tgid_nr_ns(current, pid_ns) : current->tgid;
	*tid = unlikely(pid_ns) ? task_pid_nr_ns(current, pid_ns) : current->pid;
}

static noinline void add_leaf(struct sp_sample *sample, u64 leaf)
{
	if (sample->nr_kernel == sp_run.settings.max_depth) {
		sample->nr_kernel--;
		sample->kernel_end = STACKPROF_END_DEPTH;
	}
	memmove(sample->frames + 1, sample->frames, sample->nr_kernel++ * sizeof(leaf));
	sample->frames[0] = stackprof_frame(leaf, STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT);
}

/*
 * An interrupt ends a virtual machine's turn, and is then taken in KVM's code. KVM
 * keeps this flag set until after that, for the kernel's own accounting.
 */
static bool interrupted_guest(void)
{
	return unlikely(current->flags & PF_VCPU) && !in_serving_softirq() &&
	       hardirq_count() == HARDIRQ_OFFSET;
}

void sp_sample_kernel_part(struct sp_sample *sample, struct pt_regs *regs)
{
	sample->nr_kernel = 0;
	sample->kernel_end = STACKPROF_END_ABSENT;
	if (user_mode(regs))
		return;

	sample->kernel_end = sp_walk_kernel(regs, &sp_run.settings, sample->frames,
					    &sample->nr_kernel);
	if (interrupted_guest())
		add_leaf(sample, STACKPROF_ADDRESS_GUEST);
}

void sp_sample_finish(struct sp_cpu *cpu, u64 weight, unsigned int flags)
{
	struct sp_sample *sample = &cpu->sample;

	sample->seq = next_seq(cpu);
	sample->weight = weight;
	sample->flags = flags;
	sample->comm = current->comm;
	sp_current_ids(&sample->pid, &sample->tid);

	rcu_read_lock();
	if (sample->nr_kernel)
		sp_tallies_add(sample->frames, sample->nr_kernel);
	sp_walk_task(&cpu->user, sample, &cpu->announced);
	rcu_read_unlock();
	write_sample(cpu, sample);
}

void sp_sample_tick(struct pt_regs *regs, u64 weight)
{
	struct sp_cpu *cpu = this_cpu_ptr(sp_run.cpus);

	if (!sp_target_was_interrupted())
		return;
	sp_sample_kernel_part(&cpu->sample, regs);
	sp_sample_finish(cpu, weight, 0);
}

void sp_sample_handler(struct pt_regs *regs, u64 weight, unsigned long handler)
{
	struct sp_cpu *cpu = this_cpu_ptr(sp_run.cpus);
	struct sp_sample *sample = &cpu->sample;

	if (user_mode(regs) || !sp_target_matches(current))
		return;
	sp_sample_kernel_part(sample, regs);
	/* The frames that led to the handler are gone, so a gap follows the interrupted one. */
	sample->frames[0] = stackprof_frame(sample->frames[0], STACKPROF_FRAME_GUESS);
	add_leaf(sample, handler);
	sp_sample_finish(cpu, weight, 0);
}
