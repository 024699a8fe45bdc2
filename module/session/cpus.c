// SPDX-License-Identifier: GPL-2.0
/* Starts and stops sessions on each CPU, also as CPUs come and go. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/slab.h>

#include "module/session/internal.h"
#include "module/source/source.h"

static enum cpuhp_state hotplug_state;

/* Samples are taken with interrupts off, so none is under way but in an NMI. */
static void activate(void *data)
{
	struct sp_event_cpu *cpu = data;

	WRITE_ONCE(cpu->active, true);
	if (cpu->event->source->start_here)
		cpu->event->source->start_here(cpu);
}

static void deactivate(void *data)
{
	struct sp_event_cpu *cpu = data;

	WRITE_ONCE(cpu->active, false);
	if (cpu->event->source->stop_here)
		cpu->event->source->stop_here(cpu);
}

static int start_event_on(struct sp_event *event, unsigned int id)
{
	struct sp_event_cpu *cpu = per_cpu_ptr(event->cpus, id);
	const struct sp_source *source = event->source;
	int err;

	if (source->defers && sp_deferred_init(&cpu->deferred, cpu->sampler->settings.max_depth))
		return -ENOMEM;
	sp_governor_reset(&cpu->governor);
	smp_call_function_single(id, activate, cpu, true);
	err = source->start_cpu ? source->start_cpu(cpu, id) : 0;
	if (err)
		smp_call_function_single(id, deactivate, cpu, true);
	return err;
}

/* Also undoes a start that failed halfway. */
static void stop_on(struct sp_session *session, unsigned int id)
{
	struct sp_sampler_cpu *shared = per_cpu_ptr(session->sampler.cpus, id);
	unsigned int i;

	for (i = 0; i < session->nr_events; i++) {
		struct sp_event_cpu *cpu = per_cpu_ptr(session->events[i]->cpus, id);

		if (cpu->active) {
			smp_call_function_single(id, deactivate, cpu, true);
			if (cpu->event->source->stop_cpu)
				cpu->event->source->stop_cpu(cpu, id);
		}
		sp_deferred_free(&cpu->deferred);
	}
	sp_task_walk_free(&shared->user);
	kvfree(shared->sample.frames);
	shared->sample = (struct sp_sample) {};
}

static int start_on(struct sp_session *session, unsigned int id)
{
	struct sp_sampler *sampler = &session->sampler;
	struct sp_sampler_cpu *shared = per_cpu_ptr(sampler->cpus, id);
	const bool targeted = cpumask_test_cpu(id, &sampler->target.cpus);
	unsigned int i;
	int err;

	/* A sweep runs wherever a CPU is free, and writes to the ring of that one. */
	if (shared->sample.frames || !(targeted || session->sweeps))
		return 0;

	shared->sample.frames = kvmalloc_node(2 * sampler->settings.max_depth * sizeof(u64),
					      GFP_KERNEL, cpu_to_node(id));
	err = shared->sample.frames ? sp_task_walk_init(&shared->user, sampler, id) : -ENOMEM;
	for (i = 0; targeted && !err && i < session->nr_events; i++)
		err = start_event_on(session->events[i], id);
	if (err)
		stop_on(session, id);
	return err;
}

/* A CPU that cannot be sampled must still be let online. */
static int cpu_came_online(unsigned int id)
{
	struct sp_session *session;
	int err = 0;

	mutex_lock(&sp_sessions_lock);
	list_for_each_entry(session, &sp_sessions, link)
		if (session->follows_cpus)
			err = start_on(session, id) ?: err;
	mutex_unlock(&sp_sessions_lock);
	if (err)
		pr_warn("cannot sample CPU %u: %pe\n", id, ERR_PTR(err));
	return 0;
}

static int cpu_goes_offline(unsigned int id)
{
	struct sp_session *session;

	mutex_lock(&sp_sessions_lock);
	list_for_each_entry(session, &sp_sessions, link)
		if (session->follows_cpus)
			stop_on(session, id);
	mutex_unlock(&sp_sessions_lock);
	return 0;
}

/*
 * The hotplug core would do this in each CPU's own thread, and wait for ever where a
 * real-time task never lets that run. So it is done from here, by interrupts.
 */
int sp_session_start_cpus(struct sp_session *session)
{
	unsigned int id;
	int err = 0;

	cpus_read_lock();
	session->follows_cpus = true;
	/* Rings take long to clear, and all CPUs should start at about the same time. */
	for_each_cpu_and(id, cpu_online_mask, &session->sampler.target.cpus)
		if (session->sampler.channel && !sp_channel_writer(session->sampler.channel, id))
			err = -ENOMEM;
	for_each_online_cpu(id)
		err = err ?: start_on(session, id);
	cpus_read_unlock();
	return err;
}

void sp_session_stop_cpus(struct sp_session *session)
{
	unsigned int id;

	cpus_read_lock();
	session->follows_cpus = false;
	for_each_online_cpu(id)
		stop_on(session, id);
	cpus_read_unlock();
}

int sp_sessions_init(void)
{
	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "stackprof:online",
						  cpu_came_online, cpu_goes_offline);
	return min_t(int, hotplug_state, 0);
}

void sp_sessions_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
