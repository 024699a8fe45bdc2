/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every wait ends in the scheduler, and every allocation in malloc(), so those leaves say nothing.
 * Such a sample is put down to the code that asked: among its functions outside the scheduler,
 * the innermost of the highest rank.
 */
#ifndef _STACKPROF_BLAME_H
#define _STACKPROF_BLAME_H

#include "tools/model/metadata.h"
#include "tools/model/named.h"

/* assets/model.js knows the first two. */
enum blame_rank {
	BLAME_NONE,
	BLAME_SCHEDULER,
	BLAME_KERNEL,
	BLAME_SYSTEM,	/* the C library, an allocator, or a language's standard library */
	BLAME_PROGRAM,
	BLAME_LANGUAGE,
};

/* Of @source, which is a function of @frame. */
enum blame_rank blame_rank(const struct frame *frame, const struct source_frame *source);

/* Whether that goes for all of its samples, and not only for waits. */
bool event_blames_callers(const struct event *event);

#endif /* _STACKPROF_BLAME_H */
