// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's trace events. Our probe is put on their tracepoints, and reads no argument, so one
 * function serves them all. By way of perf, each would need a counter on every CPU, and a hit
 * during another would be dropped uncounted.
 */
#include <linux/compat.h>
#include <linux/slab.h>
#include <linux/trace_events.h>
#include <trace/syscall.h>

#include "module/base/tracepoint.h"
#include "module/sample/hit.h"
#include "module/source/source.h"

#define SYSCALLS	"syscalls"

#ifdef CONFIG_FTRACE_SYSCALLS
#include <asm/syscall.h>
#define NR_TRACED_CALLS	NR_syscalls
#else
#define NR_TRACED_CALLS	1
#endif

/* @file keeps the module that has the tracepoint loaded. */
struct traced {
	struct list_head link;
	struct trace_event_file *file;
};

/* The events of system calls have no tracepoints of their own; the bitmaps go by number. */
struct trace_events {
	struct sp_event event;
	struct list_head traced;
	DECLARE_BITMAP(entries, NR_TRACED_CALLS);
	DECLARE_BITMAP(exits, NR_TRACED_CALLS);
};

static struct trace_events *trace_events_of(struct sp_event *event)
{
	return container_of(event, struct trace_events, event);
}

static void on_tracepoint(void *event)
{
	sp_hit(event, &(struct sp_hit) { .pc = _RET_IP_, .frame = __builtin_frame_address(0) });
}

#ifdef CONFIG_FTRACE_SYSCALLS

/* As for the kernel's own events, calls with the numbers of another ABI are left out. */
static void on_syscall(void *event, const unsigned long *wanted, struct pt_regs *regs)
{
	const unsigned int number = syscall_get_nr(current, regs);

#ifdef ARCH_TRACE_IGNORE_COMPAT_SYSCALLS
	if (arch_trace_is_compat_syscall(regs))
		return;
#endif
	if (number < NR_TRACED_CALLS && test_bit(number, wanted))
		sp_hit(event, &(struct sp_hit) {});
}

static int add_syscall(struct trace_events *events, const struct trace_event_call *call)
{
	const struct syscall_metadata *syscall = call->data;
	const unsigned int number = syscall->syscall_nr;

	if (number >= NR_TRACED_CALLS)
		return -EOPNOTSUPP;
	return __test_and_set_bit(number, call == syscall->enter_event ? events->entries :
									 events->exits) ? -EEXIST :
										0;
}

#else

static void on_syscall(void *event, const unsigned long *wanted, struct pt_regs *regs)
{
}

static int add_syscall(struct trace_events *events, const struct trace_event_call *call)
{
	return -EOPNOTSUPP;
}

#endif

static void on_entry(void *event, struct pt_regs *regs, long number)
{
	on_syscall(event, trace_events_of(event)->entries, regs);
}

static void on_exit(void *event, struct pt_regs *regs, long result)
{
	on_syscall(event, trace_events_of(event)->exits, regs);
}

/* Control-flow integrity would not let a tracepoint call a function of another type. */
static bool has_usable_tracepoint(const struct trace_event_call *call)
{
	return !IS_ENABLED(CONFIG_CFI_CLANG) && !IS_ENABLED(CONFIG_CFI) &&
	       (call->flags & TRACE_EVENT_FL_TRACEPOINT) && !(call->flags & TRACE_EVENT_FL_DYNAMIC);
}

static int add_tracepoint(struct trace_events *events, struct trace_event_file *file)
{
	struct traced *traced;

	if (!has_usable_tracepoint(file->event_call))
		return -EOPNOTSUPP;
	list_for_each_entry(traced, &events->traced, link)
		if (traced->file == file)
			return -EEXIST;

	traced = kmalloc(sizeof(*traced), GFP_KERNEL);
	if (!traced)
		return -ENOMEM;
	traced->file = file;
	list_add(&traced->link, &events->traced);
	return 0;
}

static int add_trace_event(struct sp_event *event, const struct stackprof_probe *probe)
{
	const char *colon = strchr(probe->name, ':');
	struct trace_event_file *file;
	bool is_syscall;
	char *system;
	int err;

	if (!colon)
		return -ENOENT;
	system = kstrndup(probe->name, colon - probe->name, GFP_KERNEL);
	if (!system)
		return -ENOMEM;
	file = trace_get_event_file(NULL, system, colon + 1);
	is_syscall = !strcmp(system, SYSCALLS);
	kfree(system);
	if (IS_ERR(file))
		return -ENOENT;

	/* Users can put events of their own in any system. */
	is_syscall &= !(file->event_call->flags & TRACE_EVENT_FL_DYNAMIC);
	err = is_syscall ? add_syscall(trace_events_of(event), file->event_call) :
			   add_tracepoint(trace_events_of(event), file);
	if (err || is_syscall)
		trace_put_event_file(file);
	return err;
}

static void drop_trace_events(struct sp_event *event)
{
	struct traced *traced, *next;

	list_for_each_entry_safe(traced, next, &trace_events_of(event)->traced, link) {
		trace_put_event_file(traced->file);
		kfree(traced);
	}
}

/* @probes has room for two and an end. Each of them slows down every system call. */
static void list_syscall_probes(const struct trace_events *events, struct sp_probe *probes)
{
	if (!bitmap_empty(events->entries, NR_TRACED_CALLS))
		*probes++ = (struct sp_probe) { "sys_enter", on_entry };
	if (!bitmap_empty(events->exits, NR_TRACED_CALLS))
		*probes++ = (struct sp_probe) { "sys_exit", on_exit };
	*probes = (struct sp_probe) {};
}

/* Up to @end, which may be NULL. The caller waits for the probes that are running. */
static void leave_tracepoints(struct trace_events *events, const struct traced *end)
{
	struct traced *traced;

	list_for_each_entry(traced, &events->traced, link) {
		if (traced == end)
			break;
		tracepoint_probe_unregister(traced->file->event_call->tp, on_tracepoint, events);
	}
}

static void stop_trace_events_up_to(struct trace_events *events, const struct traced *end)
{
	struct sp_probe probes[3];

	leave_tracepoints(events, end);
	list_syscall_probes(events, probes);
	sp_probes_unregister(probes, events);
}

static int start_trace_events(struct sp_event *event)
{
	struct trace_events *events = trace_events_of(event);
	struct sp_probe probes[3];
	struct traced *traced;
	int err;

	list_syscall_probes(events, probes);
	err = sp_probes_register(probes, events);
	if (err)
		return err;
	list_for_each_entry(traced, &events->traced, link) {
		err = tracepoint_probe_register(traced->file->event_call->tp, on_tracepoint,
						events);
		if (err) {
			stop_trace_events_up_to(events, traced);
			break;
		}
	}
	return err;
}

static void stop_trace_events(struct sp_event *event)
{
	stop_trace_events_up_to(trace_events_of(event), NULL);
}

static void init_trace_events(struct sp_event *event)
{
	INIT_LIST_HEAD(&trace_events_of(event)->traced);
}

/* The other sources that take an argument would have had it, were they built. */
static int probe_trace_event(const char *event)
{
	if (str_has_prefix(event, "kprobe:") || str_has_prefix(event, "uprobe:") ||
	    str_has_prefix(event, "calls:"))
		return -ENOENT;
	return strchr(event, ':') ? 0 : -ENOENT;
}

const struct sp_source sp_source_trace_event = {
	.probe = probe_trace_event,
	.unit = STACKPROF_UNIT_HITS,
	.event_size = sizeof(struct trace_events),
	.cpu_size = sizeof(struct sp_hits),
	.init = init_trace_events,
	.add_probe = add_trace_event,
	.drop_probes = drop_trace_events,
	.stop_here = sp_hits_stop,
	.start = start_trace_events,
	.stop = stop_trace_events,
};
