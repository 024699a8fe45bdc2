/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel stack walk. Each step tries the in-tree unwinder, then the frame
 * chain, then a scan; after a fallback, the in-tree unwinder gets its turn again.
 */
#ifndef _STACKPROF_SAMPLE_KERNEL_H
#define _STACKPROF_SAMPLE_KERNEL_H

#include <linux/ptrace.h>

#include "uapi/stackprof.h"

/* What the pc of a walk's first registers is. */
enum sp_start {
	SP_START_ANYWHERE,
	SP_START_AT_ENTRY,	/* of a function, so a link register has the caller */
	SP_START_AT_CALL,	/* a return address */
};

/**
 * sp_walk_kernel() - walk the current task's kernel stack; safe in any context
 * @regs: kernel-mode registers to start from
 * @start: see &enum sp_start
 * @settings: for the method and the depths
 * @frames: room for @settings->max_depth frames
 * @nr_frames: set to how many were written
 *
 * Return: how the stack ended.
 */
enum stackprof_end sp_walk_kernel(struct pt_regs *regs, enum sp_start start,
				  const struct stackprof_settings *settings, u64 *frames,
				  u32 *nr_frames);

#endif /* _STACKPROF_SAMPLE_KERNEL_H */
