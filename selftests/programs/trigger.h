/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes samples at chosen points, under "stackprof record -e trigger". Each request
 * gives exactly one sample. Until open_trigger() is called, none does anything.
 */
#ifndef _STACKPROF_PROGRAMS_TRIGGER_H
#define _STACKPROF_PROGRAMS_TRIGGER_H

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "selftests/module/trigger.h"
#include "spin.h"

static struct trigger_aim no_aim;
static volatile struct trigger_aim *aim = &no_aim;
static int trigger = -1;

/* Requests are for the threads that have the caller's name. */
static inline void follow_this_thread(void)
{
	prctl(PR_GET_NAME, aim->comm);
}

static inline void name_thread(const char *name)
{
	prctl(PR_SET_NAME, name);
	follow_this_thread();
}

static inline void aim_anywhere(void)
{
	aim->probe = 0;
	aim->start = 0;
	aim->end = UINT64_MAX;
	aim->hole_end = 0;
}

/* Threads and children inherit it, and take turns. */
static inline void open_trigger(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		err(1, "cannot stay on one CPU");
	trigger = open("/dev/trigger", O_RDWR | O_CLOEXEC);
	aim = (struct trigger_aim *)mmap(NULL, sizeof(*aim), PROT_READ | PROT_WRITE, MAP_SHARED,
					 trigger, 0);
	if (trigger < 0 || aim == MAP_FAILED)
		err(1, "/dev/trigger");
	aim_anywhere();
	follow_this_thread();
}

static __always_inline void arm_trigger(void)
{
	aim->armed = trigger >= 0;
}

/* A sample in user mode, in the calling function. It calls nothing, so a leaf stays one. */
static __always_inline void sample_here(void)
{
	arm_trigger();
	while (aim->armed)
		;
}

/* Repeats @statement until it has been sampled in user mode, with its pc in a range. */
#define sample_in_range(from, to, statement) do {	\
	aim->start = (uintptr_t)(from);			\
	aim->end = (uintptr_t)(to);			\
	arm_trigger();					\
	do {						\
		statement;				\
	} while (aim->armed);				\
	aim_anywhere();					\
} while (0)

/* The same at one instruction, which has to be the target of a branch. */
#define sample_at(address, statement) ({				\
	const uintptr_t pc = trigger < 0 ? 0 : (uintptr_t)(address);	\
	sample_in_range(pc, pc + 1, statement);				\
})

/* The next call of this kernel function is sampled, if the thread that makes it is followed. */
static inline void aim_at_kernel(const char *function)
{
	const int probe = trigger < 0 ? 0 : ioctl(trigger, TRIGGER_PROBE, function);

	if (probe < 0)
		err(1, "cannot probe %s", function);
	aim->probe = probe;
	arm_trigger();
}

static inline void check_hit(const char *function)
{
	if (aim->armed)
		errx(1, "%s was not called", function);
	aim_anywhere();
}

/* Runs @statement once, and samples the first call of a kernel function that it leads to. */
#define sample_in_kernel(function, statement) ({	\
	const char *const probed_function = function;	\
	aim_at_kernel(probed_function);			\
	statement;					\
	check_hit(probed_function);			\
})

#endif /* _STACKPROF_PROGRAMS_TRIGGER_H */
