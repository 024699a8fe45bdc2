// SPDX-License-Identifier: GPL-2.0
/* What the sessions have sampled, for their tools and for /proc/stackprof. */
#include <linux/pid.h>
#include <linux/string_helpers.h>

#include "module/session/internal.h"

static unsigned int nr_events_of(const struct sp_session *session)
{
	/* Pairs with add_event(). */
	return smp_load_acquire(&session->nr_events);
}

static void count_event(const struct sp_event *event, struct stackprof_counts *counts)
{
	unsigned int id;

	for_each_possible_cpu(id) {
		struct sp_event_cpu *cpu = per_cpu_ptr(event->cpus, id);

		counts->samples += local64_read(&cpu->samples);
		counts->lost += local64_read(&cpu->lost);
		counts->spilled += local64_read(&cpu->spilled);
		counts->throttled += local64_read(&cpu->throttled);
	}
}

void sp_session_count(const struct sp_session *session, struct stackprof_counts *counts, int step)
{
	unsigned int i;

	for (i = 0; i < nr_events_of(session); i++, counts += step)
		count_event(session->events[i], counts);
}

static void show_event(struct seq_file *out, const struct sp_session *session,
		       const struct sp_event *event)
{
	const struct stackprof_event *request = event->request;
	struct stackprof_counts counts = {};

	count_event(event, &counts);
	seq_printf(out, "%u pid=%d frequency=%u period=%llu ", fls_long(session->sampler.tool),
		   pid_vnr(session->owner), request->period ? 0 : request->frequency,
		   request->period);
	seq_printf(out, "taken=%llu lost=%llu spilled=%llu throttled=%llu ",
		   counts.samples + counts.lost, counts.lost, counts.spilled, counts.throttled);
	seq_escape_str(out, request->name, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	seq_putc(out, '\n');
}

int sp_sessions_show(struct seq_file *out, const void *data)
{
	const struct sp_session *session;
	unsigned int i;

	mutex_lock(&sp_sessions_lock);
	list_for_each_entry(session, &sp_sessions, link)
		for (i = 0; i < nr_events_of(session); i++)
			if (READ_ONCE(session->state) == SP_SESSION_RUNNING)
				show_event(out, session, session->events[i]);
	mutex_unlock(&sp_sessions_lock);
	return 0;
}

void sp_sessions_show_stats(struct seq_file *out)
{
	const struct sp_session *session;
	struct stackprof_counts all;

	mutex_lock(&sp_sessions_lock);
	all = sp_closed_counts;
	list_for_each_entry(session, &sp_sessions, link)
		sp_session_count(session, &all, 0);
	mutex_unlock(&sp_sessions_lock);
	seq_printf(out, "all_samples %llu\nall_lost %llu\nall_spilled %llu\nall_throttled %llu\n",
		   all.samples, all.lost, all.spilled, all.throttled);
}
