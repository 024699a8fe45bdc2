/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_BASE_SAMPLE_H
#define _STACKPROF_BASE_SAMPLE_H

#include "module/walker/env.h"

/**
 * struct sp_sample - a sample, on its way to a ring or a trace event
 * @time: on CLOCK_MONOTONIC
 * @weight: in the unit of its event
 * @frames: the kernel part and then the user part, each leaf first
 * @comm: the thread's name, in STACKPROF_COMM_LEN bytes
 * @pid: its process
 * @tid: the thread
 * @generation: of the kernel's code when the kernel part was walked
 * @nr_kernel: frames in the kernel part
 * @nr_user: frames in the user part
 * @kernel_end: enum stackprof_end
 * @user_end: enum stackprof_end
 * @from_user_mode: the interrupt that walks the user part came straight from there
 * @event: which of its session's
 * @flags: STACKPROF_SAMPLE_*
 * @cgroup: the id of the thread's, or 0; see channel/cgroup.h
 */
struct sp_sample {
	u64 time;
	u64 weight;
	u64 *frames;
	const char *comm;
	u32 pid;
	u32 tid;
	u32 generation;
	u32 nr_kernel;
	u32 nr_user;
	u8 kernel_end;
	u8 user_end;
	bool from_user_mode;
	u16 event;
	u16 flags;
	u64 cgroup;
};

#define SP_FRAMES_PER_COPY	8

/* Most stacks are short, and a string instruction is slow to start. @to need not be aligned. */
static __always_inline void sp_copy_frames(void *to, const u64 *frames, size_t count)
{
	const u64 *const end = frames + count;

	for (; end - frames >= SP_FRAMES_PER_COPY; frames += SP_FRAMES_PER_COPY) {
		memcpy(to, frames, SP_FRAMES_PER_COPY * sizeof(*frames));
		to += SP_FRAMES_PER_COPY * sizeof(*frames);
	}
	for (; frames != end; frames++, to += sizeof(*frames))
		memcpy(to, frames, sizeof(*frames));
}

#endif /* _STACKPROF_BASE_SAMPLE_H */
