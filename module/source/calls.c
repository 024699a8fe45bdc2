// SPDX-License-Identifier: GPL-2.0
/*
 * The "calls" event: exact counts of calls to kernel functions, through ftrace.
 * Each CPU adds them up by thread, caller and callee. A sum becomes a sample,
 * whose weight is the count, when its slot is needed, each second, and at the end.
 *
 * Past the governor's limit only some calls are looked at, and each of those counts
 * for the ones before it too.
 */
#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "module/channel/cgroup.h"
#include "module/base/compat.h"
#include "module/object/symbol.h"
#include "module/source/source.h"

#define ARC_BITS	10
#define FLUSH_INTERVAL	NSEC_PER_SEC

/* Reading the clock costs as much as counting a call, so calls are paid for in batches. */
#define CALLS_PER_BATCH	256
#define TIMED_CALLS	4
#define CALLS_PER_WRITE	8

/* @global_tid tells apart the threads that have no id in the session's namespace. */
struct arc {
	unsigned long callee;
	unsigned long caller;
	u64 count;
	pid_t global_tid;
	u32 generation;
	u32 pid;
	u32 tid;
	char comm[STACKPROF_COMM_LEN];
	u64 cgroup;
};

/**
 * struct call_counts - one CPU's
 * @cpu: the event's state
 * @countdown: calls until the next one that is looked at
 * @flusher: writes all the sums
 * @call_ns: the least time that counting a call has taken
 * @unpaid: work since the last charge, in calls
 * @stride: as the governor last gave it
 * @weight: calls that the next one to be looked at stands for
 * @arcs: the sums, or NULL while the CPU is not counting
 */
struct call_counts {
	struct sp_event_cpu cpu;
	int countdown;
	struct hrtimer flusher;
	u64 call_ns;
	u32 unpaid;
	u32 stride;
	u32 weight;
	struct arc *arcs;
};

struct calls {
	struct sp_event event;
	struct ftrace_ops ops;
};

static struct call_counts *counts_of(struct sp_event_cpu *cpu)
{
	return container_of(cpu, struct call_counts, cpu);
}

static void flush_arc(struct sp_event_cpu *cpu, struct arc *arc)
{
	u64 frames[] = {
		stackprof_frame(arc->callee, STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT),
		stackprof_frame(arc->caller, STACKPROF_BY_TABLE),
	};
	struct sp_sample sample = {
		.weight = arc->count,
		.frames = frames,
		.comm = arc->comm,
		.cgroup = arc->cgroup,
		.pid = arc->pid,
		.tid = arc->tid,
		.generation = arc->generation,
		.nr_kernel = ARRAY_SIZE(frames),
		.kernel_end = STACKPROF_END_ROOT,
		.user_end = STACKPROF_END_ABSENT,
	};

	if (!arc->count)
		return;
	sample.time = ktime_get_mono_fast_ns();
	sp_sample_submit(cpu, &sample);
	arc->count = 0;
}

static void add_to_arc(struct call_counts *counts, unsigned long callee, unsigned long caller)
{
	const u32 generation = sp_symbols_generation();
	struct sp_event_cpu *cpu = &counts->cpu;
	const unsigned long key = callee ^ caller << 7 ^ current->pid;
	struct arc *arc = &counts->arcs[hash_long(key, ARC_BITS)];

	/* The name is part of the key, since exec changes it. */
	if (arc->callee != callee || arc->caller != caller || arc->global_tid != current->pid ||
	    arc->generation != generation || memcmp(arc->comm, current->comm, sizeof(arc->comm))) {
		counts->unpaid += arc->count ? CALLS_PER_WRITE : 0;
		flush_arc(cpu, arc);
		*arc = (struct arc) { callee, caller, 0, current->pid, generation };
		sp_task_ids(cpu->sampler, current, &arc->pid, &arc->tid);
		memcpy(arc->comm, current->comm, sizeof(arc->comm));
	}
	if (unlikely(!arc->count))
		arc->cgroup = sp_cgroup_note(cpu->shared->user.writer, current);
	arc->count += counts->weight;
	if (unlikely(counts->weight > 1))
		local64_add(counts->weight - 1, &cpu->throttled);
}

/* The gaps are random, so that no loop of calls can fall into step with them. */
static noinline void obey_governor(struct sp_governor *governor, struct call_counts *counts)
{
	const u64 now = ktime_get_mono_fast_ns();

	if (counts->unpaid >= CALLS_PER_BATCH) {
		sp_governor_charge(governor, now - counts->unpaid * counts->call_ns, now);
		counts->unpaid = 0;
	}
	counts->stride = sp_governor_stride(governor, now);
	counts->weight = 1 + reciprocal_scale(sp_governor_random(governor), 2 * counts->stride - 1);
}

static void count_call(struct call_counts *counts, unsigned long callee, unsigned long caller)
{
	u64 start;

	if (sp_target_matches(&counts->cpu.sampler->target, current)) {
		start = counts->unpaid++ < TIMED_CALLS ? local_clock() : 0;
		add_to_arc(counts, callee, caller);
		if (unlikely(start))
			counts->call_ns = min(counts->call_ns, local_clock() - start);
	}
	if (unlikely(counts->unpaid >= CALLS_PER_BATCH || counts->stride > 1))
		obey_governor(&counts->cpu.governor, counts);
	counts->countdown = counts->weight;
}

static void on_call(unsigned long callee, unsigned long caller, struct ftrace_ops *ops,
		    struct ftrace_regs *regs)
{
	struct call_counts __percpu *all =
		(struct call_counts __percpu *)container_of(ops, struct calls, ops)->event.cpus;
	struct call_counts *counts;
	struct sp_event_cpu *cpu;
	unsigned long flags;

	if (raw_cpu_dec_return(all->countdown) > 0)
		return;

	raw_local_irq_save(flags);
	counts = raw_cpu_ptr(all);
	counts->countdown = 0;
	cpu = &counts->cpu;
	if (cpu->busy) {
		/* Skip the calls that we make ourselves, unless an NMI has interrupted us. */
		if (in_nmi())
			local64_inc(&cpu->lost);
	} else if (cpu->active && counts->arcs) {
		WRITE_ONCE(cpu->busy, 1);
		barrier();
		count_call(counts, callee, caller);
		barrier();
		WRITE_ONCE(cpu->busy, 0);
	}
	raw_local_irq_restore(flags);
}

/* With interrupts off. */
static void flush_all(struct call_counts *counts)
{
	struct sp_event_cpu *cpu = &counts->cpu;
	unsigned int i;

	WRITE_ONCE(cpu->busy, 1);
	barrier();
	for (i = 0; i < BIT(ARC_BITS); i++)
		flush_arc(cpu, &counts->arcs[i]);
	barrier();
	WRITE_ONCE(cpu->busy, 0);
}

static enum hrtimer_restart on_flush_time(struct hrtimer *timer)
{
	flush_all(container_of(timer, struct call_counts, flusher));
	hrtimer_forward_now(timer, ns_to_ktime(FLUSH_INTERVAL));
	return HRTIMER_RESTART;
}

static void begin_here(void *data)
{
	struct call_counts *counts = data;

	hrtimer_setup(&counts->flusher, on_flush_time, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&counts->flusher, ns_to_ktime(FLUSH_INTERVAL), HRTIMER_MODE_REL_PINNED_HARD);
}

static int start_counting(struct sp_event_cpu *cpu, unsigned int id)
{
	struct arc *arcs = kvcalloc(BIT(ARC_BITS), sizeof(*arcs), GFP_KERNEL);
	struct call_counts *counts = counts_of(cpu);

	if (!arcs)
		return -ENOMEM;
	counts->call_ns = NSEC_PER_MSEC;
	counts->weight = 1;
	/* A CPU that comes online may be in on_call() already. */
	smp_store_release(&counts->arcs, arcs);
	return smp_call_function_single(id, begin_here, counts, true);
}

static void end_here(void *counts)
{
	flush_all(counts);
}

static void stop_counting(struct sp_event_cpu *cpu, unsigned int id)
{
	struct call_counts *counts = counts_of(cpu);

	hrtimer_cancel(&counts->flusher);
	smp_call_function_single(id, end_here, counts, true);
	kvfree(counts->arcs);
	counts->arcs = NULL;
}

/* An empty filter means every function, and a glob with a leading "!" can leave it empty. */
static int set_filter(struct ftrace_ops *ops, char *globs)
{
	char *glob;

	while ((glob = strsep(&globs, " ")))
		if (!*glob || *glob == '!' || ftrace_set_filter(ops, glob, strlen(glob), 0))
			return -ENODATA;
	return 0;
}

static int start_calls(struct sp_event *event)
{
	struct ftrace_ops *ops = &container_of(event, struct calls, event)->ops;
	const char *colon = strchr(event->request->name, ':');
	char *globs;
	int err;

	if (!colon)
		return -EINVAL;
	globs = kstrdup(colon + 1, GFP_KERNEL);
	if (!globs)
		return -ENOMEM;

	ops->func = on_call;
	ops->flags = FTRACE_OPS_FL_RECURSION | FTRACE_OPS_FL_RCU;
	err = set_filter(ops, globs) ?: register_ftrace_function(ops);
	if (err)
		ftrace_free_filter(ops);
	kfree(globs);
	return err;
}

static void stop_calls(struct sp_event *event)
{
	struct ftrace_ops *ops = &container_of(event, struct calls, event)->ops;

	unregister_ftrace_function(ops);
	ftrace_free_filter(ops);
}

const struct sp_source sp_source_calls = {
	.name = "calls",
	.unit = STACKPROF_UNIT_CALLS,
	.event_size = sizeof(struct calls),
	.cpu_size = sizeof(struct call_counts),
	.takes_argument = true,
	.writes_anywhere = true,
	.start_cpu = start_counting,
	.start = start_calls,
	.stop_cpu = stop_counting,
	.stop = stop_calls,
};
