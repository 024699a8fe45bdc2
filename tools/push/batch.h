/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One recording, added up and put in the order in which it is sent. That order depends only on
 * the file, so a count of samples says where to go on, even with another store or other labels.
 */
#ifndef _STACKPROF_BATCH_H
#define _STACKPROF_BATCH_H

#include "tools/input/input.h"
#include "tools/sink/profile.h"

/**
 * struct origin - a process, for as long as it stays in one cgroup
 * @id: counts up from 0
 * @thread: the first of its threads
 * @program: the path of its executable, or NULL
 * @has_user_part: it is no kernel thread
 * @own_service: its systemd service, or else the name of its program
 * @service: the same, unless a label says otherwise
 * @tags: the labels of its samples, but for that one; origins that agree share them
 */
struct origin {
	u32 id;
	const struct thread *thread;
	const char *program;
	bool has_user_part;
	const char *own_service;
	const char *service;
	GTree *tags;
};

/* @count is what profile_count() makes of the row's weight, without adding up the rounding. */
struct entry {
	const struct row *row;
	const struct origin *origin;
	u64 count;
	u32 event;
};

/**
 * struct batch - start from all zeros
 * @input: has the metadata, and owns the names
 * @profiles: by event
 * @entries: of struct entry: by event, then by service, then by origin
 * @samples: in all of them
 * @start: wall-clock time, in nanoseconds since 1970
 * @duration: in nanoseconds
 * @origins: finds them
 * @tag_sets: by &thread.tags, the labels that origins share
 * @arena: holds the origins
 */
struct batch {
	struct input input;
	struct profile profiles[MAX_EVENTS];
	GArray *entries;
	u64 samples;
	u64 start;
	u64 duration;
	struct pair_map origins;
	GHashTable *tag_sets;
	struct arena arena;
};

/* Reads the recording @fd, and adds @tags to its own. Clear the batch also when this fails. */
bool batch_read(struct batch *batch, int fd, const char *name, GTree *tags, GError **error);
void batch_clear(struct batch *batch);

#endif /* _STACKPROF_BATCH_H */
