/* SPDX-License-Identifier: GPL-2.0 */
/* A pprof profile of some rows. write_pprof() gives it all of them. */
#ifndef _STACKPROF_PPROF_H
#define _STACKPROF_PPROF_H

#include "tools/sink/profile.h"

/**
 * struct pprof_options - what the profile holds
 * @profiles: one for each of its events
 * @nr_events: how many those are
 * @labels_of: makes a new set of tags, or NULL, for the samples of a thread
 * @context: for that
 * @ids: samples also get the labels "pid" and "tid"
 * @type_name: if set, stands for the name that quantity_of() gives the only event
 * @start: wall-clock time, in nanoseconds since 1970
 * @duration: in nanoseconds
 */
struct pprof_options {
	const struct profile *profiles;
	u32 nr_events;
	GTree *(*labels_of)(const void *context, const struct thread *thread);
	const void *context;
	bool ids;
	const char *type_name;
	u64 start;
	u64 duration;
};

struct pprof;

/* @options must last until pprof_finish(). */
struct pprof *pprof_new(const struct pprof_options *options);
void pprof_add(struct pprof *pprof, u32 event, const struct row *row);

/* Frees @pprof, and returns the message, which is not compressed yet. */
GString *pprof_finish(struct pprof *pprof);

/* A new set of tags: "thread", and those of "cgroup", "unit", "container" and "pod" that it has. */
GTree *pprof_thread_labels(const struct thread *thread);

#endif /* _STACKPROF_PPROF_H */
