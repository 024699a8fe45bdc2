// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "module/object/symbol.h"
#include "module/sample/maps.h"
#include "module/session/internal.h"
#include "module/session/settings.h"
#include "module/source/source.h"

/* See internal.h. */
DEFINE_MUTEX(sp_sessions_lock);
LIST_HEAD(sp_sessions);
struct stackprof_counts sp_closed_counts;

/* The first @nr_started events have had their source's start. */
static void stop_sampling(struct sp_session *session, unsigned int nr_started)
{
	struct sp_sampler *sampler = &session->sampler;
	unsigned int i;

	sp_session_stop_cpus(session);
	for (i = 0; i < nr_started; i++)
		session->events[i]->source->stop(session->events[i]);
	sp_governor_count_events(-session->nr_events);
	sp_target_stop(&sampler->target);

	/* What the interrupts left to workers may still write records and events. */
	sp_maps_flush(sampler->maps);
	sp_objects_stop();
	if (!sampler->channel)
		sp_stream_stop();
}

static int start_sampling(struct sp_session *session, const struct stackprof_start *start)
{
	struct sp_sampler *sampler = &session->sampler;
	unsigned int i;
	int err;

	err = sp_settings_check(&start->settings) ?: sp_objects_start() ?:
	      sp_target_start(&sampler->target, start);
	if (err)
		return err;
	err = sampler->channel ? 0 : sp_stream_start(session->events[0]->request);
	if (err) {
		sp_target_stop(&sampler->target);
		return err;
	}

	sampler->settings = start->settings;
	if (sampler->channel && task_active_pid_ns(current) != &init_pid_ns)
		sampler->pid_ns = get_pid_ns(task_active_pid_ns(current));
	sp_governor_count_events(session->nr_events);
	err = sp_session_start_cpus(session);
	for (i = 0; !err && i < session->nr_events; i += !err)
		err = session->events[i]->source->start(session->events[i]);
	if (err)
		stop_sampling(session, i);
	return err;
}

int sp_session_start(struct sp_session *session, const struct stackprof_start *start)
{
	int err = -EALREADY;

	mutex_lock(&session->lock);
	if (session->state == SP_SESSION_NEW) {
		err = session->nr_events ? start_sampling(session, start) : -EINVAL;
		WRITE_ONCE(session->state, err ? SP_SESSION_OVER : SP_SESSION_RUNNING);
	}
	mutex_unlock(&session->lock);
	return err;
}

/* The CPUs' buffers go when they do. */
int sp_session_sweep(struct sp_session *session)
{
	unsigned int i;
	int err;

	mutex_lock(&session->lock);
	err = session->state == SP_SESSION_RUNNING && session->sweeps ? 0 : -EINVAL;
	cpus_read_lock();
	for (i = 0; !err && i < session->nr_events; i++)
		if (session->events[i]->source->sweep)
			session->events[i]->source->sweep(session->events[i]);
	cpus_read_unlock();
	mutex_unlock(&session->lock);
	return err;
}

void sp_session_stop(struct sp_session *session)
{
	mutex_lock(&session->lock);
	if (session->state == SP_SESSION_RUNNING)
		stop_sampling(session, session->nr_events);
	WRITE_ONCE(session->state, SP_SESSION_OVER);
	mutex_unlock(&session->lock);
}

static void free_event(struct sp_event *event)
{
	free_percpu(event->cpus);
	kfree(event->request);
	kfree(event);
}

static int add_event(struct sp_session *session, const struct sp_source *source,
		     const struct stackprof_event *request)
{
	struct sp_event *event = kzalloc(source->event_size, GFP_KERNEL);
	unsigned int id;

	if (!event)
		return -ENOMEM;
	*event = (struct sp_event) {
		.sampler = &session->sampler,
		.source = source,
		.request = kmemdup(request, sizeof(*request), GFP_KERNEL),
		.index = session->nr_events,
		.previous = session->nr_events ? session->events[session->nr_events - 1] : NULL,
		.cpus = __alloc_percpu(source->cpu_size ?: sizeof(*event->cpus), SMP_CACHE_BYTES),
	};
	if (!event->request || !event->cpus) {
		free_event(event);
		return -ENOMEM;
	}

	for_each_possible_cpu(id) {
		struct sp_event_cpu *cpu = per_cpu_ptr(event->cpus, id);

		cpu->event = event;
		cpu->sampler = &session->sampler;
		cpu->shared = per_cpu_ptr(session->sampler.cpus, id);
	}
	if (source->init)
		source->init(event);
	session->sweeps |= source->sweep && session->sampler.channel;
	session->events[event->index] = event;
	/* Pairs with nr_events_of(). */
	smp_store_release(&session->nr_events, event->index + 1);
	return 0;
}

int sp_session_add_event(struct sp_session *session, struct stackprof_event *request)
{
	const struct sp_source *source = sp_source_find(request, session->sampler.channel);
	int err;

	if (IS_ERR(source))
		return PTR_ERR(source);
	request->unit = source->unit;

	mutex_lock(&session->lock);
	if (session->state != SP_SESSION_NEW)
		err = -EALREADY;
	else if (session->nr_events == STACKPROF_MAX_EVENTS)
		err = -E2BIG;
	else if (session->nr_events &&
		 (source->writes_anywhere || session->events[0]->source->writes_anywhere))
		err = -EINVAL;
	else
		err = add_event(session, source, request);
	mutex_unlock(&session->lock);
	return err;
}

int sp_session_add_probe(struct sp_session *session, const struct stackprof_probe *probe)
{
	struct sp_event *event;
	int err;

	mutex_lock(&session->lock);
	event = probe->event < session->nr_events ?
		session->events[array_index_nospec(probe->event, STACKPROF_MAX_EVENTS)] : NULL;
	if (!event || !event->source->add_probe)
		err = -EINVAL;
	else if (session->state != SP_SESSION_NEW &&
		 (session->state != SP_SESSION_RUNNING || !event->source->takes_late_probes))
		err = -EALREADY;
	else if (event->nr_probes == STACKPROF_MAX_PROBES)
		err = -E2BIG;
	else
		err = event->source->add_probe(event, probe);
	if (!err)
		event->nr_probes++;
	mutex_unlock(&session->lock);
	return err;
}

static void free_session(struct sp_session *session)
{
	struct sp_sampler *sampler = &session->sampler;

	while (session->nr_events) {
		struct sp_event *event = session->events[--session->nr_events];

		if (event->source->drop_probes)
			event->source->drop_probes(event);
		free_event(event);
	}
	sp_maps_worker_free(sampler->maps);
	if (!IS_ERR_OR_NULL(sampler->channel))
		sp_channel_close(sampler->channel);
	if (sampler->tool) {
		sp_objects_detach(sampler->tool);
		sp_symbols_put();
	}
	if (sampler->pid_ns)
		put_pid_ns(sampler->pid_ns);
	free_percpu(sampler->cpus);
	put_pid(session->owner);
	kfree(session);
}

static int attach_tool(struct sp_session *session, struct stackprof_attach *attach)
{
	struct sp_sampler *sampler = &session->sampler;

	sampler->tool = sp_objects_attach();
	if (!sampler->tool)
		return -EUSERS;
	sp_symbols_get();
	session->owner = get_task_pid(current, PIDTYPE_TGID);
	sampler->channel = sp_channel_open(attach);
	return PTR_ERR_OR_ZERO(sampler->channel);
}

struct sp_session *sp_session_open(struct stackprof_attach *attach)
{
	struct sp_session *session = kzalloc(sizeof(*session), GFP_KERNEL);
	struct sp_sampler *sampler;
	int err;

	if (!session)
		return ERR_PTR(-ENOMEM);
	mutex_init(&session->lock);
	sampler = &session->sampler;
	err = attach ? attach_tool(session, attach) : 0;
	if (!err) {
		sampler->maps = sp_maps_worker_new(sampler->channel, sampler->tool);
		sampler->cpus = alloc_percpu(struct sp_sampler_cpu);
	}
	if (!sampler->maps || !sampler->cpus) {
		free_session(session);
		return ERR_PTR(err ?: -ENOMEM);
	}

	mutex_lock(&sp_sessions_lock);
	list_add_tail(&session->link, &sp_sessions);
	mutex_unlock(&sp_sessions_lock);
	return session;
}

void sp_session_close(struct sp_session *session)
{
	sp_session_stop(session);
	mutex_lock(&sp_sessions_lock);
	list_del(&session->link);
	sp_session_count(session, &sp_closed_counts, 0);
	mutex_unlock(&sp_sessions_lock);
	free_session(session);
}
