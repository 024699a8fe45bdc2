/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples of probes. A hit is walked where it happens: by the time of an interrupt the task could
 * have left its CPU, and a probe on the way of that interrupt would raise the next one.
 */
#ifndef _STACKPROF_HIT_H
#define _STACKPROF_HIT_H

#include "module/sample/sampler.h"

/**
 * struct sp_hit - where a probe was hit; with neither @regs nor @frame, in user code
 * @pc: in the kernel, the probed function or else the probe's return address
 * @regs: at the start of that function
 * @frame: or the probe's __builtin_frame_address(0)
 * @bytes: for an event that counts those
 * @calls: the event that gets the calls which they stand for, or NULL
 */
struct sp_hit {
	unsigned long pc;
	const struct pt_regs *regs;
	const void *frame;
	u64 bytes;
	struct sp_event *calls;
};

/**
 * struct sp_hits - an event of probes, on one CPU
 * @cpu: as any other
 * @spent: time that its samples took while it had grace
 * @carried: the weight of hits that were left out, which the next sample takes
 * @comm: the name in the last sample, whose thread may be gone
 * @left: with a period, the hits that remain of this one
 * @picked: and whether one of the others was chosen
 * @stride: one hit in this many is sampled
 * @stride_at: when that was worked out, in jiffies
 * @second: with a frequency, when the current second began, in jiffies
 * @in_second: and the hits in it
 * @in_last_second: likewise
 * @bytes: all that were asked for
 */
struct sp_hits {
	struct sp_event_cpu cpu;
	u64 spent;
	u64 carried;
	char comm[STACKPROF_COMM_LEN];
	u64 left;
	bool picked;
	u32 stride;
	unsigned long stride_at;
	unsigned long second;
	u32 in_second;
	u32 in_last_second;
	u64 bytes;
};

/* From any context. The event's CPUs are &struct sp_hits. */
void sp_hit(struct sp_event *event, const struct sp_hit *hit);

/* For &sp_source.stop_here. */
void sp_hits_stop(struct sp_event_cpu *cpu);

#endif /* _STACKPROF_HIT_H */
