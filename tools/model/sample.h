/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_SAMPLE_H
#define _STACKPROF_SAMPLE_H

#include "tools/base/base.h"
#include "uapi/stackprof.h"

/**
 * struct stack_part - the kernel part or the user part of a stack
 * @frames: as uapi/frame.h encodes them, leaf first
 * @nr_frames: may be 0, also for a part that was cut
 * @end: enum stackprof_end
 */
struct stack_part {
	const u64 *frames;
	u32 nr_frames;
	u8 end;
};

/**
 * struct sample - a sample from the module, with its spill finished and no names yet
 * @time: nanoseconds on the ring's clock; samples come in about this order
 * @taken_at: for a live sample, the same on the monotonic clock; else 0
 * @weight: what it stands for: nanoseconds, counter events, or calls
 * @pid: process; 0 where there is none
 * @tid: thread
 * @cpu: where it was taken
 * @flags: STACKPROF_SAMPLE_*
 * @event: its place in &metadata.events
 * @comm: the thread's name, padded with NULs
 * @cgroup: the path of its cgroup, or NULL
 * @kernel: kernel part
 * @user: user part
 */
struct sample {
	u64 time;
	u64 taken_at;
	u64 weight;
	u32 pid;
	u32 tid;
	u32 cpu;
	u8 flags;
	u8 event;
	char comm[STACKPROF_COMM_LEN];
	const char *cgroup;
	struct stack_part kernel;
	struct stack_part user;
};

#endif /* _STACKPROF_SAMPLE_H */
