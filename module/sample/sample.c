// SPDX-License-Identifier: GPL-2.0
/*
 * Takes one sample: the kernel part wherever the source fired, and the user part, if it can
 * wait, in a hard interrupt, where the mmap lock may be tried and released.
 */
#include <linux/pid.h>

#include "module/channel/cgroup.h"
#include "module/object/symbol.h"
#include "module/sample/kernel.h"
#include "module/sample/sample.h"
#include "module/sample/tally.h"

DEFINE_PER_CPU(unsigned int, sp_sampling);

/* Lost samples use up numbers too, so that a reader sees the gap. */
static noinline bool trace_sample(struct sp_event_cpu *cpu, const struct sp_sample *sample)
{
	if (sample->nr_kernel) {
		rcu_read_lock();
		sp_tallies_add(sample->frames, sample->nr_kernel);
		rcu_read_unlock();
	}
	return sp_stream_sample(sample, local64_read(&cpu->samples) + local64_read(&cpu->lost),
				&cpu->shared->user.announced);
}

void sp_sample_submit(struct sp_event_cpu *cpu, struct sp_sample *sample)
{
	struct sp_writer *writer = cpu->shared->user.writer;
	bool written;

	if (likely(writer)) {
		sample->event = cpu->event->index;
		written = sp_write_sample(writer, sample);
		sp_channel_publish(cpu->sampler->channel, &writer->ring);
	} else {
		written = trace_sample(cpu, sample);
	}

	local64_inc(likely(written) ? &cpu->samples : &cpu->lost);
	if (unlikely(sample->flags & STACKPROF_SAMPLE_SPILLED) && written)
		local64_inc(&cpu->spilled);
}

void sp_task_ids(const struct sp_sampler *sampler, struct task_struct *task, u32 *pid, u32 *tid)
{
	struct pid_namespace *pid_ns = sampler->pid_ns;

	*pid = unlikely(pid_ns) ? task_tgid_nr_ns(task, pid_ns) : task->tgid;
	*tid = unlikely(pid_ns) ? task_pid_nr_ns(task, pid_ns) : task->pid;
}

noinline void sp_sample_add_leaf(const struct sp_sampler *sampler, struct sp_sample *sample,
				 u64 leaf)
{
	if (sample->nr_kernel == sampler->settings.max_depth) {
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

void sp_sample_kernel_part(const struct sp_sampler *sampler, struct sp_sample *sample,
			   struct pt_regs *regs)
{
	sample->generation = sp_symbols_generation();
	sample->nr_kernel = 0;
	sample->kernel_end = STACKPROF_END_ABSENT;
	if (user_mode(regs))
		return;

	sample->kernel_end = sp_walk_kernel(regs, SP_START_ANYWHERE, &sampler->settings,
					    sample->frames, &sample->nr_kernel);
	if (interrupted_guest())
		sp_sample_add_leaf(sampler, sample, STACKPROF_ADDRESS_GUEST);
}

void sp_sample_add_handler(struct sp_event_cpu *cpu, unsigned long handler)
{
	struct sp_sample *sample = &cpu->shared->sample;

	/* The frames that led to the handler are gone, so a gap follows the interrupted one. */
	sample->frames[0] = stackprof_frame(sample->frames[0], STACKPROF_FRAME_GUESS);
	sp_sample_add_leaf(cpu->sampler, sample, handler);
}

static __always_inline void set_task(struct sp_event_cpu *cpu, struct task_struct *task)
{
	struct sp_sample *sample = &cpu->shared->sample;

	sample->comm = task->comm;
	sample->pid = task->tgid;
	sample->tid = task->pid;
	sample->cgroup = sp_cgroup_note(cpu->shared->user.writer, task);
	if (unlikely(cpu->sampler->pid_ns))
		sp_task_ids(cpu->sampler, task, &sample->pid, &sample->tid);
}

void sp_sample_set_task(struct sp_event_cpu *cpu, struct task_struct *task)
{
	set_task(cpu, task);
}

void sp_sample_finish(struct sp_event_cpu *cpu, u64 weight, unsigned int flags)
{
	struct sp_sample *sample = &cpu->shared->sample;

	sample->weight = weight;
	sample->flags = flags;
	set_task(cpu, current);
	sp_walk_current(&cpu->shared->user, sample);
	sp_sample_submit(cpu, sample);
}
