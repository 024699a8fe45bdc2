// SPDX-License-Identifier: GPL-2.0
/*
 * The "calls" event: exact counts of calls to kernel functions, through ftrace.
 * Each CPU adds them up by thread, caller and callee. A sum becomes a sample,
 * whose weight is the count, when its slot is needed, each second, and at the end.
 */
#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/slab.h>

#include "module/compat.h"
#include "module/sample.h"
#include "module/source/source.h"
#include "module/target.h"

#define ARC_BITS	10
#define FLUSH_INTERVAL	NSEC_PER_SEC
#define MAX_GLOB	256

struct arc {
	unsigned long callee;
	unsigned long caller;
	u64 count;
	pid_t pid;
	pid_t tid;
	char comm[STACKPROF_COMM_LEN];
};

struct call_counts {
	struct hrtimer flusher;
	struct arc arcs[1 << ARC_BITS];
};

static DEFINE_PER_CPU(struct call_counts *, call_counts);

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

static void count_call(struct sp_cpu *cpu, unsigned long callee, unsigned long caller)
{
	const unsigned long key = callee ^ caller << 7 ^ current->pid;
	struct arc *arc = &this_cpu_read(call_counts)->arcs[hash_long(key, ARC_BITS)];

	/* The name is part of the key, since exec changes it. */
	if (arc->callee != callee || arc->caller != caller || arc->tid != current->pid ||
	    memcmp(arc->comm, current->comm, sizeof(arc->comm))) {
		flush_arc(cpu, arc);
		*arc = (struct arc) { callee, caller, 0, current->tgid, current->pid };
		memcpy(arc->comm, current->comm, sizeof(arc->comm));
	}
	arc->count++;
}

static void on_call(unsigned long callee, unsigned long caller, struct ftrace_ops *ops,
		    struct ftrace_regs *regs)
{
	unsigned long flags;
	struct sp_cpu *cpu;

	raw_local_irq_save(flags);
	cpu = raw_cpu_ptr(sp_run.cpus);
	if (cpu->busy) {
		/* But for an NMI's, these calls are our own. */
		if (in_nmi())
			local64_inc(&cpu->lost);
	} else if (READ_ONCE(cpu->active) && raw_cpu_read(call_counts)) {
		WRITE_ONCE(cpu->busy, 1);
		barrier();
		if (sp_target_matches(current))
			count_call(cpu, callee, caller);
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

static int start_counting(unsigned int cpu)
{
	struct call_counts *counts = kvzalloc(sizeof(*counts), GFP_KERNEL);

	if (!counts)
		return -ENOMEM;
	WRITE_ONCE(per_cpu(call_counts, cpu), counts);
	hrtimer_setup(&counts->flusher, on_flush_time, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&counts->flusher, ns_to_ktime(FLUSH_INTERVAL), HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static void stop_counting(unsigned int cpu)
{
	struct call_counts *counts = per_cpu(call_counts, cpu);

	hrtimer_cancel(&counts->flusher);
	local_irq_disable();
	flush_all(counts);
	local_irq_enable();
	WRITE_ONCE(per_cpu(call_counts, cpu), NULL);
	kvfree(counts);
}

static int start_calls(const struct stackprof_start *request)
{
	char *glob;
	int err;

	if (!request->functions)
		return -EINVAL;
	glob = strndup_user(u64_to_user_ptr(request->functions), MAX_GLOB);
	if (IS_ERR(glob))
		return PTR_ERR(glob);

	call_ops = (struct ftrace_ops) {
		.func = on_call,
		.flags = FTRACE_OPS_FL_RECURSION | FTRACE_OPS_FL_RCU,
	};
	/* An empty filter means every function, and a leading "!" leaves it empty. */
	err = -ENODATA;
	if (*glob && *glob != '!' && !ftrace_set_filter(&call_ops, glob, strlen(glob), true))
		err = register_ftrace_function(&call_ops);
	if (err)
		ftrace_free_filter(&call_ops);
	kfree(glob);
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
