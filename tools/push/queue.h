/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies of recordings that wait to be sent. The recorder adds them and keeps to the bound, and a
 * sender removes them. Neither ever waits for the other, and either may be killed at any point.
 *
 *	.NAME.unsent/		only its owner can enter
 *	    counts		a line for each enum fate, which only one side writes
 *	    current		the recorder's; see feeder.c
 *	    files/		open to all, but only reached by a descriptor that the owner opened
 *		NUMBER-SAMPLES-SETTLED
 *
 * A file's name holds all its state, so progress is a rename. When the recorder drops a file
 * that is being sent, the sender's next rename fails, and it moves on.
 */
#ifndef _STACKPROF_QUEUE_H
#define _STACKPROF_QUEUE_H

#include "tools/base/error.h"
#include "tools/push/tally.h"

#define QUEUE_SUFFIX	".unsent"

/* Descriptors, or -1. A sender closes @folder before it gives up its privilege. */
struct queue {
	char *path;
	int folder;
	int files;
	int counts;
	u64 last_number;
};

/* The first @settled of its @samples have met their fate. */
struct queued {
	u64 number;
	u64 samples;
	u64 settled;
};

/* Makes it if need be. @name is looked up from @parent; @path is for messages. */
struct queue *queue_open(int parent, const char *name, const char *path, GError **error);
void queue_close(struct queue *queue);

/* Removes it from the disk, if it has no files. */
void queue_remove(struct queue *queue, int parent, const char *name);

/* A new array of struct queued, oldest first. */
GArray *queue_list(const struct queue *queue);
u64 queue_waiting(const struct queue *queue);

/* Since the queue was made. */
struct tally queue_tally(const struct queue *queue);
void queue_count(const struct queue *queue, enum fate fate, u64 samples);

/* Says what has happened since the tally was @before; if @quiet, only if it is not all good. */
void queue_summarize(const struct queue *queue, const struct tally *before, bool quiet);

/* Copies the file @fd in. To stay within @bound bytes, it first drops the oldest of the others. */
bool queue_add(struct queue *queue, int fd, u64 samples, u64 bound, GError **error);

/* For the sender. Each fails if the file has been dropped. */
int queue_read(const struct queue *queue, const struct queued *file);
bool queue_holds(const struct queue *queue, const struct queued *file);
bool queue_settle(const struct queue *queue, struct queued *file, enum fate fate, u64 samples);

#endif /* _STACKPROF_QUEUE_H */
