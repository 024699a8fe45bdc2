// SPDX-License-Identifier: GPL-2.0
#include <linux/export.h>

#include "module/sample.h"
#include "module/source/source.h"
#include "module/source/trigger.h"

static bool offered;

void sp_trigger_offer(bool offer)
{
	WRITE_ONCE(offered, offer);
}
EXPORT_SYMBOL_GPL(sp_trigger_offer);

static bool is_running(void)
{
	return this_cpu_read(sp_run.cpus->active) && sp_run.source == &sp_source_trigger;
}

void sp_trigger_tick(struct pt_regs *regs)
{
	if (is_running())
		sp_sample_tick(regs, 1);
}
EXPORT_SYMBOL_GPL(sp_trigger_tick);

void sp_trigger_event(struct pt_regs *regs)
{
	if (is_running())
		sp_defer_event(regs, 1);
}
EXPORT_SYMBOL_GPL(sp_trigger_event);

static int probe_trigger(const char *event)
{
	return READ_ONCE(offered) ? 0 : -ENOENT;
}

const struct sp_source sp_source_trigger = {
	.name = "trigger",
	.probe = probe_trigger,
	.defers = true,
};
