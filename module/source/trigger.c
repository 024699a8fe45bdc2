// SPDX-License-Identifier: GPL-2.0
#include <linux/export.h>
#include <linux/ktime.h>
#include <linux/rculist.h>

#include "module/source/source.h"
#include "module/source/trigger.h"

struct trigger {
	struct sp_event event;
	struct list_head link;
};

static bool offered;
static DEFINE_MUTEX(triggers_lock);
static LIST_HEAD(triggers);

void sp_trigger_offer(bool offer)
{
	WRITE_ONCE(offered, offer);
}
EXPORT_SYMBOL_GPL(sp_trigger_offer);

void sp_trigger_tick(struct pt_regs *regs)
{
	struct sp_event_cpu *cpu;
	struct trigger *trigger;

	list_for_each_entry_rcu(trigger, &triggers, link, !preemptible()) {
		cpu = this_cpu_ptr(trigger->event.cpus);
		if (cpu->active && sp_target_was_interrupted(&cpu->sampler->target))
			sp_sample_tick(cpu, regs, 0, ktime_get_mono_fast_ns(), 1);
	}
}
EXPORT_SYMBOL_GPL(sp_trigger_tick);

void sp_trigger_event(struct pt_regs *regs)
{
	struct trigger *trigger;

	list_for_each_entry_rcu(trigger, &triggers, link, !preemptible())
		sp_defer_event(this_cpu_ptr(trigger->event.cpus), regs, 1);
}
EXPORT_SYMBOL_GPL(sp_trigger_event);

static int probe_trigger(const char *event)
{
	return READ_ONCE(offered) ? 0 : -ENOENT;
}

static int start_trigger(struct sp_event *event)
{
	mutex_lock(&triggers_lock);
	list_add_rcu(&container_of(event, struct trigger, event)->link, &triggers);
	mutex_unlock(&triggers_lock);
	return 0;
}

static void stop_trigger(struct sp_event *event)
{
	mutex_lock(&triggers_lock);
	list_del_rcu(&container_of(event, struct trigger, event)->link);
	mutex_unlock(&triggers_lock);
	synchronize_rcu();
}

const struct sp_source sp_source_trigger = {
	.name = "trigger",
	.probe = probe_trigger,
	.event_size = sizeof(struct trigger),
	.defers = true,
	.start = start_trigger,
	.stop = stop_trigger,
};
