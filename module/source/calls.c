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

#include "module/compat.h"
#include "module/sample.h"
#include "module/source/source.h"
#include "module/target.h"

#define ARC_BITS	10
#define FLUSH_INTERVAL	NSEC_PER_SEC
#define MAX_GLOBS_LEN	4096

/* Reading the clock costs as much as counting a call, so calls are paid for in batches. */
#define CALLS_PER_BATCH	256
#define TIMED_CALLS	4
#define CALLS_PER_WRITE	8

/* @global_tid tells apart the threads that have no id in the run's namespace. */
struct arc {
	unsigned long callee;
	unsigned long caller;
	u64 count;
	pid_t global_tid;
	u32 pid;
	u32 tid;
	char comm[STACKPROF_COMM_LEN];
};

/**
 * struct call_counts - one CPU's
 * @flusher: writes all the sums
 * @call_ns: the least time that counting a call has taken
 * @unpaid: work since the last charge, in calls
 * @stride: as the governor last gave it
 * @weight: calls that the next one to be looked at stands for
 * @arcs: the sums
 */
struct call_counts {
	struct hrtimer flusher;
	u64 call_ns;
	u32 unpaid;
	u32 stride;
	u32 weight;
	struct arc arcs[1 << ARC_BITS];
};

static DEFINE_PER_CPU(struct call_counts *, call_counts);
static DEFINE_PER_CPU(int, countdown);

static void flush_arc(struct sp_cpu *cpu, struct arc *arc)
{
	u64 frames[] = {
		stackprof_frame(arc->callee, STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT),
		stackprof_frame(arc->caller, STACKPROF_BY_TABLE),
	};
	struct sp_sample sample = {
		.weight = arc->count,
		.frames = frames,
		.comm = arc->comm,
		.pid = arc->pid,
		.tid = arc->tid,
		.nr_kernel = ARRAY_SIZE(frames),
		.kernel_end = STACKPROF_END_ROOT,
		.user_end = STACKPROF_END_ABSENT,
	};

	if (arc->count)
		sp_sample_submit(cpu, &sample);
	arc->count = 0;
}

static void add_to_arc(struct sp_cpu *cpu, struct call_counts *counts, unsigned long callee,
		       unsigned long caller)
{
	const unsigned long key = callee ^ caller << 7 ^ current->pid;
	struct arc *arc = &counts->arcs[hash_long(key, ARC_BITS)];

	/* The name is part of the key, since exec changes it. */
	if (arc->callee != callee || arc->caller != caller || arc->global_tid != current->pid ||
	    memcmp(arc->comm, current->comm, sizeof(arc->comm))) {
		counts->unpaid += arc->count ? CALLS_PER_WRITE : 0;
		flush_arc(cpu, arc);
		*arc = (struct arc) { callee, caller, 0, current->pid };
		sp_current_ids(&arc->pid, &arc->tid);
		memcpy(arc->comm, current->comm, sizeof(arc->comm));
	}
	arc->count += counts->weight;
	if (unlikely(counts->weight > 1))
		local64_add(counts->weight - 1, &cpu->throttled);
}

/* The gaps are random, so that no loop of calls can fall into step with them. */
static noinline void obey_governor(struct sp_governor *governor, struct call_counts *counts)
{
	const u64 now = local_clock();

	if (counts->unpaid >= CALLS_PER_BATCH) {
		sp_governor_charge(governor, now - counts->unpaid * counts->call_ns, now);
		counts->unpaid = 0;
	}
	counts->stride = sp_governor_stride(governor, now);
	counts->weight = 1 + reciprocal_scale(prandom_u32_state(&governor->random),
					      2 * counts->stride - 1);
}

static void count_call(struct sp_cpu *cpu, struct call_counts *counts, unsigned long callee,
		       unsigned long caller)
{
	u64 start;

	if (sp_target_matches(current)) {
		start = counts->unpaid++ < TIMED_CALLS ? local_clock() : 0;
		add_to_arc(cpu, counts, callee, caller);
		if (unlikely(start))
			counts->call_ns = min(counts->call_ns, local_clock() - start);
	}
	if (unlikely(counts->unpaid >= CALLS_PER_BATCH || counts->stride > 1))
		obey_governor(&cpu->governor, counts);
	raw_cpu_write(countdown, counts->weight);
}

static void on_call(unsigned long callee, unsigned long caller, struct ftrace_ops *ops,
		    struct ftrace_regs *regs)
{
	struct call_counts *counts;
	unsigned long flags;
	struct sp_cpu *cpu;

	if (raw_cpu_dec_return(countdown) > 0)
		return;

	raw_local_irq_save(flags);
	raw_cpu_write(countdown, 0);
	cpu = raw_cpu_ptr(sp_run.cpus);
	counts = raw_cpu_read(call_counts);
	if (cpu->busy) {
		/* Skip the calls that we make ourselves, unless an NMI has interrupted us. */
		if (in_nmi())
			local64_inc(&cpu->lost);
	} else if (cpu->active && counts) {
		WRITE_ONCE(cpu->busy, 1);
		barrier();
		count_call(cpu, counts, callee, caller);
		barrier();
		WRITE_ONCE(cpu->busy, 0);
	}
	raw_local_irq_restore(flags);
}

static struct ftrace_ops call_ops;

/* With interrupts off. */
static void flush_all(struct call_counts *counts)
{
	struct sp_cpu *cpu = this_cpu_ptr(sp_run.cpus);
	unsigned int i;

	WRITE_ONCE(cpu->busy, 1);
	barrier();
	for (i = 0; i < ARRAY_SIZE(counts->arcs); i++)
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

	this_cpu_write(countdown, 0);
	this_cpu_write(call_counts, counts);
	hrtimer_setup(&counts->flusher, on_flush_time, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&counts->flusher, ns_to_ktime(FLUSH_INTERVAL), HRTIMER_MODE_REL_PINNED_HARD);
}

static int start_counting(unsigned int cpu)
{
	struct call_counts *counts = kvzalloc(sizeof(*counts), GFP_KERNEL);

	if (!counts)
		return -ENOMEM;
	counts->call_ns = NSEC_PER_MSEC;
	counts->weight = 1;
	smp_call_function_single(cpu, begin_here, counts, true);
	return 0;
}

static void end_here(void *counts)
{
	flush_all(counts);
	this_cpu_write(call_counts, NULL);
}

static void stop_counting(unsigned int cpu)
{
	struct call_counts *counts = per_cpu(call_counts, cpu);

	hrtimer_cancel(&counts->flusher);
	smp_call_function_single(cpu, end_here, counts, true);
	kvfree(counts);
}

/* An empty filter means every function, and a glob with a leading "!" can leave it empty. */
static int set_filter(char *globs)
{
	char *glob;

	while ((glob = strsep(&globs, " ")))
		if (!*glob || *glob == '!' || ftrace_set_filter(&call_ops, glob, strlen(glob), 0))
			return -ENODATA;
	return 0;
}

static int start_calls(const struct stackprof_start *request)
{
	char *globs;
	int err;

	if (!request->functions)
		return -EINVAL;
	globs = strndup_user(u64_to_user_ptr(request->functions), MAX_GLOBS_LEN);
	if (IS_ERR(globs))
		return PTR_ERR(globs);

	call_ops = (struct ftrace_ops) {
		.func = on_call,
		.flags = FTRACE_OPS_FL_RECURSION | FTRACE_OPS_FL_RCU,
	};
	err = set_filter(globs) ?: register_ftrace_function(&call_ops);
	if (err)
		ftrace_free_filter(&call_ops);
	kfree(globs);
	return err;
}

static void stop_calls(void)
{
	unregister_ftrace_function(&call_ops);
	ftrace_free_filter(&call_ops);
}

const struct sp_source sp_source_calls = {
	.name = "calls",
	.start_cpu = start_counting,
	.start = start_calls,
	.stop = stop_calls,
	.stop_cpu = stop_counting,
};
