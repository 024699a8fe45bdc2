// SPDX-License-Identifier: GPL-2.0
/* Starts and stops a run, and has it follow CPUs as they come and go. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/hrtimer.h>
#include <linux/slab.h>

#include "module/object/maps.h"
#include "module/object/object.h"
#include "module/run.h"
#include "module/sample.h"
#include "module/settings.h"
#include "module/source/source.h"
#include "module/spill.h"
#include "module/target.h"

struct sp_run sp_run __read_mostly;

static enum cpuhp_state hotplug_state;
/* Once set, a CPU that cannot be sampled must still be let online. */
static bool started;

static void free_buffers(struct sp_cpu *cpu)
{
	kvfree(cpu->sample.frames);
	cpu->sample.frames = NULL;
	sp_task_walk_free(&cpu->user);
}

static int start_cpu(unsigned int id)
{
	struct sp_cpu *cpu = per_cpu_ptr(sp_run.cpus, id);
	int err;

	cpu->sample.frames = kvmalloc_array(2 * sp_run.settings.max_depth, sizeof(u64), GFP_KERNEL);
	err = cpu->sample.frames ? sp_task_walk_init(&cpu->user, &sp_run.settings) : -ENOMEM;
	if (!err)
		err = sp_spills_add_cpu(id);
	if (err)
		goto free;

	sp_sample_init_cpu(cpu);
	/* This runs on that CPU, so its interrupts need no more than a compiler barrier. */
	barrier();
	WRITE_ONCE(cpu->active, true);
	err = sp_run.source->start_cpu ? sp_run.source->start_cpu(id) : 0;
	if (!err)
		return 0;
	WRITE_ONCE(cpu->active, false);
free:
	free_buffers(cpu);
	return err;
}

static int cpu_came_online(unsigned int id)
{
	int err = sp_target_has_cpu(id) ? start_cpu(id) : 0;

	if (!err || !READ_ONCE(started))
		return err;
	pr_warn("cannot sample CPU %u: %pe\n", id, ERR_PTR(err));
	return 0;
}

static int cpu_going_offline(unsigned int id)
{
	struct sp_cpu *cpu = per_cpu_ptr(sp_run.cpus, id);

	if (!cpu->active)
		return 0;

	WRITE_ONCE(cpu->active, false);
	if (sp_run.source->stop_cpu)
		sp_run.source->stop_cpu(id);
	irq_work_sync(&cpu->handover);
	free_buffers(cpu);
	return 0;
}

static void reset_stats(void)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		struct sp_cpu *cpu = per_cpu_ptr(sp_run.cpus, id);

		local64_set(&cpu->samples, 0);
		local64_set(&cpu->lost, 0);
		local64_set(&cpu->spilled, 0);
		local64_set(&cpu->throttled, 0);
	}
}

/* What the interrupts left to workers may still write events. */
static void stop_cpus(void)
{
	if (hotplug_state > 0)
		cpuhp_remove_state(hotplug_state);
	sp_maps_flush();
	sp_objects_stop();
}

int sp_run_start(const struct stackprof_start *start)
{
	const struct stackprof_settings *settings = &start->settings;
	const struct sp_source *source;
	int err;

	err = sp_settings_check(settings);
	if (err)
		return err;
	source = sp_source_find(settings->event);
	if (IS_ERR(source))
		return PTR_ERR(source);

	sp_run.source = source;
	sp_run.settings = *settings;
	/* Without high-resolution timers, a clock fires no more often than the kernel's tick. */
	sp_run.period = max_t(u64, settings->period ?: NSEC_PER_SEC / settings->frequency,
			      hrtimer_resolution);
	sp_governor_configure(settings->cpu_percent);
	reset_stats();

	err = sp_target_start(start);
	if (err)
		goto out;
	err = sp_stream_start();
	if (err)
		goto stop_target;

	WRITE_ONCE(started, false);
	hotplug_state = 0;
	err = sp_objects_start();
	if (err)
		goto stop_cpus;
	err = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "stackprof:online", cpu_came_online,
				cpu_going_offline);
	if (err < 0)
		goto stop_cpus;
	hotplug_state = err;
	WRITE_ONCE(started, true);

	err = source->start ? source->start(start) : 0;
	if (!err)
		return 0;

stop_cpus:
	stop_cpus();
	sp_stream_stop();
stop_target:
	sp_target_stop();
out:
	sp_run.source = NULL;
	return err;
}

void sp_run_stop(void)
{
	if (!sp_run.source)
		return;

	if (sp_run.source->stop)
		sp_run.source->stop();
	stop_cpus();
	sp_stream_stop();
	sp_target_stop();
	sp_run.source = NULL;
}

void sp_run_stats(struct stackprof_stats *stats)
{
	unsigned int id;

	memset(stats, 0, sizeof(*stats));
	for_each_possible_cpu(id) {
		struct sp_cpu *cpu = per_cpu_ptr(sp_run.cpus, id);

		stats->samples += local64_read(&cpu->samples);
		stats->lost += local64_read(&cpu->lost);
		stats->spilled += local64_read(&cpu->spilled);
		stats->throttled += local64_read(&cpu->throttled);
	}
	stats->taken = stats->samples + stats->lost;
}

int sp_run_init(void)
{
	sp_run.cpus = alloc_percpu(struct sp_cpu);
	return sp_run.cpus ? 0 : -ENOMEM;
}

void sp_run_exit(void)
{
	free_percpu(sp_run.cpus);
}
