/* SPDX-License-Identifier: GPL-2.0 */
/*
 * /dev/trigger takes samples of a program at points that the program chooses.
 * Opening it starts a timer on the caller's CPU, where the program has to stay.
 * Its one page is a struct trigger_aim.
 */
#ifndef _STACKPROF_SELFTESTS_TRIGGER_H
#define _STACKPROF_SELFTESTS_TRIGGER_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Takes a kernel function's name, sets a probe there, and returns the probe's number. */
#define TRIGGER_PROBE	_IO(0xb9, 0x7f)

/**
 * struct trigger_aim - where the next sample is to be taken
 * @armed: set by the program once the rest is in place, and cleared by the sample
 * @probe: if not 0, sample at that probe; else in user mode, from the timer
 * @start: for the timer, the least pc
 * @end: and one past the greatest
 * @hole_start: a range within those that does not count
 * @hole_end: one past its greatest pc
 * @comm: the name of the thread
 */
struct trigger_aim {
	__u32 armed;
	__u32 probe;
	__u64 start;
	__u64 end;
	__u64 hole_start;
	__u64 hole_end;
	char comm[16];
};

#endif /* _STACKPROF_SELFTESTS_TRIGGER_H */
