/* SPDX-License-Identifier: GPL-2.0 */
/* The output of the built-in session: trace events, and the instance that holds them. */
#ifndef _STACKPROF_STREAM_H
#define _STACKPROF_STREAM_H

#include <linux/trace_seq.h>

#include "module/base/sample.h"
#include "module/object/object.h"

/* The frames of a sample that go into one event. Writing it sets @written. */
struct sp_fragment {
	const struct sp_sample *sample;
	u32 seq;
	u32 first;
	u32 nr_kernel;
	u32 nr_user;
	bool written;
};

#define SP_ANNOUNCED_OBJECTS	128

/*
 * Readers come late and may follow a single CPU, so each CPU repeats the run and
 * the objects that it uses once an epoch. These are the epochs of the last time.
 */
struct sp_announced {
	u32 run;
	struct {
		u32 id;
		u32 epoch;
	} objects[SP_ANNOUNCED_OBJECTS];
};

int sp_stream_init(void);
void sp_stream_exit(void);
/* @event must last until the stop. */
int sp_stream_start(const struct stackprof_event *event);
void sp_stream_stop(void);

/* Any context. False unless some ring took the whole sample. */
bool sp_stream_sample(const struct sp_sample *sample, u32 seq, struct sp_announced *announced);
void sp_stream_object(const struct sp_object *object);
void sp_stream_uses_object(const struct sp_object *object, struct sp_announced *announced);

/* For the events' text form. */
const char *sp_print_frames(struct trace_seq *seq, const void *frames, size_t size, bool kernel);
const char *sp_print_escaped(struct trace_seq *seq, const char *text);

#endif /* _STACKPROF_STREAM_H */
