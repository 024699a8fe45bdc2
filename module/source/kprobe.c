// SPDX-License-Identifier: GPL-2.0
/* The "kprobe:" events: calls of kernel functions. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "module/sample/hit.h"
#include "module/source/source.h"

struct function {
	struct kprobe kprobe;
	struct sp_event *event;
};

/* @kprobes has the &struct function of each of the event's probes. They are off until it starts. */
struct functions {
	struct sp_event event;
	struct kprobe **kprobes;
};

static struct functions *functions_of(struct sp_event *event)
{
	return container_of(event, struct functions, event);
}

static int on_kprobe(struct kprobe *kprobe, struct pt_regs *regs)
{
	sp_hit(container_of(kprobe, struct function, kprobe)->event,
	       &(struct sp_hit) { .pc = (unsigned long)kprobe->addr, .regs = regs });
	return 0;
}

/*
 * Code that the function tracer keeps out of can be on the way to a kprobe's handler, so the
 * kernel's own tracing does not probe it either. Ours is built that way for another reason.
 */
static bool is_fit(struct kprobe *kprobe)
{
	return !IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) || kprobe_ftrace(kprobe) ||
	       within_module((unsigned long)kprobe->addr, THIS_MODULE);
}

static int check(const struct functions *functions, struct kprobe *kprobe)
{
	unsigned int i;

	for (i = 0; i < functions->event.nr_probes; i++)
		if (functions->kprobes[i]->addr == kprobe->addr)
			return -EEXIST;
	/* Only there is the caller known to be where a function's start has it. */
	return is_fit(kprobe) && (kprobe->flags & KPROBE_FLAG_ON_FUNC_ENTRY) ? 0 : -EOPNOTSUPP;
}

static int place(struct functions *functions, struct kprobe *kprobe,
		 const struct stackprof_probe *probe)
{
	int err;

	kprobe->pre_handler = on_kprobe;
	kprobe->flags = KPROBE_FLAG_DISABLED;
	kprobe->addr = (kprobe_opcode_t *)(unsigned long)probe->offset;
	kprobe->symbol_name = probe->offset ? NULL : probe->name;
	err = register_kprobe(kprobe);
	kprobe->symbol_name = NULL;
	if (err)
		return err == -ENOENT || err == -ENOMEM ? err : -EOPNOTSUPP;

	err = check(functions, kprobe);
	if (err)
		unregister_kprobe(kprobe);
	return err;
}

static int add_kprobe(struct sp_event *event, const struct stackprof_probe *probe)
{
	struct functions *functions = functions_of(event);
	struct function *function;
	struct kprobe **kprobes;
	int err;

	err = security_locked_down(LOCKDOWN_KPROBES);
	if (err)
		return err;
	kprobes = krealloc_array(functions->kprobes, event->nr_probes + 1, sizeof(*kprobes),
				 GFP_KERNEL);
	if (!kprobes)
		return -ENOMEM;
	functions->kprobes = kprobes;
	function = kzalloc(sizeof(*function), GFP_KERNEL);
	if (!function)
		return -ENOMEM;

	function->event = event;
	err = place(functions, &function->kprobe, probe);
	if (err)
		kfree(function);
	else
		kprobes[event->nr_probes] = &function->kprobe;
	return err;
}

static void drop_kprobes(struct sp_event *event)
{
	struct kprobe **kprobes = functions_of(event)->kprobes;
	unsigned int i;

	unregister_kprobes(kprobes, event->nr_probes);
	for (i = 0; i < event->nr_probes; i++)
		kfree(container_of(kprobes[i], struct function, kprobe));
	kfree(kprobes);
}

/* The kernel skips a kprobe that is hit in the handler of another. */
static void stop_kprobes(struct sp_event *event)
{
	struct kprobe **kprobes = functions_of(event)->kprobes;
	unsigned int i;

	for (i = 0; i < event->nr_probes; i++) {
		disable_kprobe(kprobes[i]);
		local64_add(READ_ONCE(kprobes[i]->nmissed), &get_cpu_ptr(event->cpus)->lost);
		put_cpu_ptr(event->cpus);
	}
}

static int start_kprobes(struct sp_event *event)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < event->nr_probes; i++)
		err = enable_kprobe(functions_of(event)->kprobes[i]);
	if (err)
		stop_kprobes(event);
	return err;
}

const struct sp_source sp_source_kprobe = {
	.name = "kprobe",
	.unit = STACKPROF_UNIT_CALLS,
	.event_size = sizeof(struct functions),
	.cpu_size = sizeof(struct sp_hits),
	.takes_argument = true,
	.add_probe = add_kprobe,
	.drop_probes = drop_kprobes,
	.stop_here = sp_hits_stop,
	.start = start_kprobes,
	.stop = stop_kprobes,
};
