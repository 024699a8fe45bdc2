// SPDX-License-Identifier: GPL-2.0
/*
 * The "alloc" event: bytes that are asked of an allocator's functions.
 *
 * Those call each other, and only the outermost call counts. A probe on their returns would tell,
 * but it doubles the cost, and an exception that is thrown through one ends the program. So each
 * call is compared with the last ones of its thread.
 */
#include <linux/binfmts.h>
#include <linux/slab.h>

#include "module/arch/arch.h"
#include "module/base/tracepoint.h"
#include "module/sample/hit.h"
#include "module/sample/sample.h"
#include "module/source/uprobe.h"

#define NR_THREADS	4096

struct function {
	unsigned long start;
	unsigned long size;
};

/**
 * struct last_call - of the threads whose ids lead here
 * @tid: which of them made it
 * @function: what it called
 * @outermost: the last function that it called from outside the allocator
 * @sp: at the call
 * @return_address: likewise
 * @bytes: that it asked for
 *
 * Threads share one without a lock. If two do at once, a nested call may count.
 */
struct last_call {
	pid_t tid;
	struct function function;
	struct function outermost;
	unsigned long sp;
	unsigned long return_address;
	unsigned long bytes;
};

/* @calls is the "alloc-calls" event, or NULL. */
struct allocations {
	struct sp_uprobes uprobes;
	struct sp_event *calls;
	struct last_call *last;
};

static struct allocations *allocations_of(struct sp_event *event)
{
	return container_of(event, struct allocations, uprobes.event);
}

static bool returns_to(const struct last_call *call, const struct function *function)
{
	return call->return_address - 1 - function->start < function->size;
}

/* After a jump from one function to the next, the stack is as it was. */
static bool is_nested(const struct last_call *call, const struct last_call *last)
{
	if (call->tid != last->tid)
		return false;
	return returns_to(call, &last->function) || returns_to(call, &last->outermost) ||
	       (call->function.start != last->function.start && call->sp == last->sp &&
		call->return_address == last->return_address && call->bytes == last->bytes);
}

/* False for a size that no allocator could give. */
static bool get_bytes(const struct sp_user_call *call, u32 factors, unsigned long *bytes)
{
	unsigned int i;

	*bytes = 1;
	for (i = 0; i < ARRAY_SIZE(call->arguments); i++)
		if ((factors & BIT(i)) && check_mul_overflow(*bytes, call->arguments[i], bytes))
			return false;
	return *bytes < TASK_SIZE;
}

static void on_allocation(struct sp_uprobe *uprobe, struct pt_regs *regs)
{
	struct allocations *allocations = allocations_of(&uprobe->uprobes->event);
	struct last_call *last = &allocations->last[current->pid % NR_THREADS];
	struct last_call call = {
		.tid = current->pid,
		.function = { instruction_pointer(regs), uprobe->size },
		.sp = user_stack_pointer(regs),
	};
	struct sp_user_call user;
	bool nested;

	if (!sp_arch_user_call(regs, &user) || !get_bytes(&user, uprobe->factors, &call.bytes))
		return;
	call.return_address = user.return_address;
	nested = is_nested(&call, last);
	call.outermost = nested ? last->outermost : call.function;
	*last = call;
	if (!nested)
		sp_hit(&uprobe->uprobes->event,
		       &(struct sp_hit) { .bytes = call.bytes, .calls = allocations->calls });
}

/* A program with an allocator of its own hits no probe, and may be over before the tool looks. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	struct sp_event *event = data;
	struct sp_event_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	sp_sample_enter();
	cpu = this_cpu_ptr(event->cpus);
	if (cpu->active && sp_target_matches(&cpu->sampler->target, task))
		sp_tell_of_program(&cpu->shared->user, bprm->file);
	sp_sample_leave();
	local_irq_restore(flags);
}

static const struct sp_probe exec_probes[] = {
	{ "sched_process_exec", on_exec },
	{}
};

static int probe_alloc(const char *event)
{
#ifdef sp_arch_user_call
	return 0;
#else
	return -EOPNOTSUPP;
#endif
}

static void init_alloc(struct sp_event *event)
{
	sp_uprobes_init(event);
	allocations_of(event)->uprobes.on_hit = on_allocation;
}

static int start_alloc(struct sp_event *event)
{
	struct allocations *allocations = allocations_of(event);
	int err;

	allocations->last = kvcalloc(NR_THREADS, sizeof(*allocations->last), GFP_KERNEL);
	if (!allocations->last)
		return -ENOMEM;
	err = sp_probes_register(exec_probes, event);
	if (err)
		goto free;
	err = sp_uprobes_start(event);
	if (!err)
		return 0;

	sp_probes_unregister(exec_probes, event);
free:
	kvfree(allocations->last);
	return err;
}

static void stop_alloc(struct sp_event *event)
{
	sp_uprobes_stop(event);
	sp_probes_unregister(exec_probes, event);
	kvfree(allocations_of(event)->last);
}

const struct sp_source sp_source_alloc = {
	.name = "alloc",
	.probe = probe_alloc,
	.unit = STACKPROF_UNIT_BYTES,
	.event_size = sizeof(struct allocations),
	.cpu_size = sizeof(struct sp_hits),
	.takes_late_probes = true,
	.init = init_alloc,
	.add_probe = sp_uprobes_add,
	.drop_probes = sp_uprobes_drop,
	.start = start_alloc,
	.stop = stop_alloc,
};

static bool follows_alloc(const struct sp_event *event)
{
	return event->previous && event->previous->source == &sp_source_alloc;
}

static void init_calls(struct sp_event *event)
{
	if (follows_alloc(event))
		allocations_of(event->previous)->calls = event;
}

static int start_calls(struct sp_event *event)
{
	return follows_alloc(event) ? 0 : -EINVAL;
}

static void stop_calls(struct sp_event *event)
{
}

const struct sp_source sp_source_alloc_calls = {
	.name = "alloc-calls",
	.unit = STACKPROF_UNIT_CALLS,
	.event_size = sizeof(struct sp_event),
	.init = init_calls,
	.start = start_calls,
	.stop = stop_calls,
};
