// SPDX-License-Identifier: GPL-2.0
/* Starts and stops a run, and has it follow CPUs as they come and go. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/hrtimer.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "module/object/maps.h"
#include "module/object/object.h"
#include "module/run.h"
#include "module/settings.h"
#include "module/source/source.h"
#include "module/spill.h"
#include "module/target.h"

struct sp_run sp_run __read_mostly;

static enum cpuhp_state hotplug_state;

static void free_buffers(struct sp_cpu *cpu)
{
	kvfree(cpu->sample.frames);
	cpu->sample.frames = NULL;
	sp_task_walk_free(&cpu->user);
}

/* Samples are taken with interrupts off, so none is under way but in an NMI. */
static void set_active(void *active)
{
	this_cpu_write(sp_run.cpus->active, !!active);
}

static int start_cpu(unsigned int id)
{
	const unsigned int nr_parts = 2 + (sp_run.source->defers ? SP_DEFERRED_SLOTS : 0);
	const u32 depth = sp_run.settings.max_depth;
	struct sp_cpu *cpu = per_cpu_ptr(sp_run.cpus, id);
	int err;

	if (cpu->active || !sp_target_has_cpu(id))
		return 0;

	cpu->sample.frames = kvmalloc_array(nr_parts * depth, sizeof(u64), GFP_KERNEL);
	err = cpu->sample.frames ? sp_task_walk_init(&cpu->user, &sp_run.settings) : -ENOMEM;
	if (!err)
		err = sp_spills_add_cpu(id);
	if (err)
		goto free;

	sp_deferred_init(&cpu->deferred, cpu->sample.frames + 2 * depth);
	memset(&cpu->announced, 0, sizeof(cpu->announced));
	sp_governor_reset(&cpu->governor);
	smp_call_function_single(id, set_active, cpu, true);
	err = sp_run.source->start_cpu ? sp_run.source->start_cpu(id) : 0;
	if (!err)
		return 0;
	smp_call_function_single(id, set_active, NULL, true);
free:
	free_buffers(cpu);
	return err;
}

static int stop_cpu(unsigned int id)
{
	struct sp_cpu *cpu = per_cpu_ptr(sp_run.cpus, id);

	if (!cpu->active)
		return 0;

	smp_call_function_single(id, set_active, NULL, true);
	if (sp_run.source->stop_cpu)
		sp_run.source->stop_cpu(id);
	irq_work_sync(&cpu->deferred.work);
	free_buffers(cpu);
	return 0;
}

/* A CPU that cannot be sampled must still be let online. */
static int cpu_came_online(unsigned int id)
{
	const int err = start_cpu(id);

	if (err)
		pr_warn("cannot sample CPU %u: %pe\n", id, ERR_PTR(err));
	return 0;
}

/*
 * The hotplug core would run the callbacks in each CPU's own thread, and wait for
 * ever where a real-time task never lets that run. So they are called from here.
 */
static int start_cpus(void)
{
	unsigned int id;
	int err;

	cpus_read_lock();
	hotplug_state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN,
							     "stackprof:online", cpu_came_online,
							     stop_cpu);
	err = min_t(int, hotplug_state, 0);
	for_each_online_cpu(id)
		err = err ?: start_cpu(id);
	cpus_read_unlock();
	return err;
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
	unsigned int id;

	cpus_read_lock();
	if (hotplug_state > 0)
		cpuhp_remove_state_nocalls_cpuslocked(hotplug_state);
	hotplug_state = 0;
	for_each_online_cpu(id)
		stop_cpu(id);
	cpus_read_unlock();

	sp_maps_flush();
	sp_objects_stop();
}

static void end_run(void)
{
	if (sp_run.pid_ns)
		put_pid_ns(sp_run.pid_ns);
	sp_run.pid_ns = NULL;
	sp_run.source = NULL;
}

int sp_run_start(const struct stackprof_start *start, struct pid_namespace *pid_ns)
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
	sp_run.pid_ns = pid_ns == &init_pid_ns ? NULL : get_pid_ns(pid_ns);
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

	err = sp_objects_start() ?: start_cpus();
	if (!err && source->start)
		err = source->start(start);
	if (!err)
		return 0;

	stop_cpus();
	sp_stream_stop();
stop_target:
	sp_target_stop();
out:
	end_run();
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
	end_run();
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
	stats->module_events = sp_stream_module_events();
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
