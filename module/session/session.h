/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session samples on its own events, with its own settings and targets, from one start to
 * one stop. Each descriptor of the control file can have one, and the other files in
 * /proc/stackprof drive the built-in one. All of these may sleep.
 */
#ifndef _STACKPROF_SESSION_H
#define _STACKPROF_SESSION_H

#include <linux/seq_file.h>

#include "module/sample/sampler.h"

enum sp_session_state {
	SP_SESSION_NEW,
	SP_SESSION_RUNNING,
	SP_SESSION_OVER,
};

/**
 * struct sp_session - see above
 * @sampler: what the sample path needs
 * @lock: guards @state, and adding events. Nests outside the CPU hotplug lock
 * @state: see &enum sp_session_state
 * @link: in the list of all sessions
 * @follows_cpus: CPUs that come online are sampled too; under the CPU hotplug lock
 * @sweeps: the source of some event does, and the session has a tool to ask for it
 * @owner: the process that opened it
 * @nr_events: in @events, which stay until the session is closed
 * @events: in the order that they were added
 */
struct sp_session {
	struct sp_sampler sampler;
	struct mutex lock;	/* never held while samples are counted */
	enum sp_session_state state;
	struct list_head link;
	bool follows_cpus;
	bool sweeps;
	struct pid *owner;
	unsigned int nr_events;
	struct sp_event *events[STACKPROF_MAX_EVENTS];
};

int sp_sessions_init(void);
void sp_sessions_exit(void);

/* Fills in the sizes in @attach, which is NULL for the built-in session. Returns an ERR_PTR(). */
struct sp_session *sp_session_open(struct stackprof_attach *attach);
void sp_session_close(struct sp_session *session);

/* Fills in the unit of @request. */
int sp_session_add_event(struct sp_session *session, struct stackprof_event *request);
/* Any descriptor in @probe is the caller's. */
int sp_session_add_probe(struct sp_session *session, const struct stackprof_probe *probe);
/* The addresses in @start are the caller's. */
int sp_session_start(struct sp_session *session, const struct stackprof_start *start);
int sp_session_sweep(struct sp_session *session);
void sp_session_stop(struct sp_session *session);

/* Adds the counts of each event to @counts, which moves on by @step; waits for nothing. */
void sp_session_count(const struct sp_session *session, struct stackprof_counts *counts, int step);

/* A line for each event of each running session; and the sums since the module was loaded. */
int sp_sessions_show(struct seq_file *out, const void *data);
void sp_sessions_show_stats(struct seq_file *out);

#endif /* _STACKPROF_SESSION_H */
