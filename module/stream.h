/* SPDX-License-Identifier: GPL-2.0 */
/* The trace events, and the tracefs instance that holds them. */
#ifndef _STACKPROF_STREAM_H
#define _STACKPROF_STREAM_H

#include <linux/jiffies.h>
#include <linux/log2.h>
#include <linux/trace_seq.h>

#include "uapi/stackprof.h"

struct sp_object;

/* @frames holds the kernel part and then the user part, each leaf first. */
struct sp_sample {
	u64 weight;
	u64 *frames;
	const char *comm;
	u32 seq;
	u32 pid;
	u32 tid;
	u32 nr_kernel;
	u32 nr_user;
	u8 kernel_end;
	u8 user_end;
	u8 flags;
};

/* The frames of a sample that go into one event. Writing it sets @written. */
struct sp_fragment {
	const struct sp_sample *sample;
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

/* Goes up about four times a second. */
static inline u32 sp_epoch(void)
{
	return jiffies / rounddown_pow_of_two(HZ / 2);
}

int sp_stream_init(void);
void sp_stream_exit(void);
int sp_stream_start(void);
void sp_stream_stop(void);
u32 sp_stream_module_events(void);

/* Any context. False unless some ring took the whole sample. */
bool sp_stream_sample(const struct sp_sample *sample, struct sp_announced *announced);
void sp_stream_object(const struct sp_object *object);
void sp_stream_uses_object(const struct sp_object *object, struct sp_announced *announced);

/* For the events' text form. */
const char *sp_print_frames(struct trace_seq *seq, const void *frames, size_t size, bool kernel);
const char *sp_print_escaped(struct trace_seq *seq, const char *text);

#endif /* _STACKPROF_STREAM_H */
