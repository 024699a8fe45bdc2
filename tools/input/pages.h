/* SPDX-License-Identifier: GPL-2.0 */
/* Raw pages of a trace ring, as trace_pipe_raw gives them. */
#ifndef _STACKPROF_PAGES_H
#define _STACKPROF_PAGES_H

#include "tools/input/events.h"

/* Consecutive pages of one CPU. */
struct cpu_pages {
	u32 cpu;
	size_t size;
	u8 *data;
};

/*
 * libtraceevent believes the lengths in a page. This empties the pages that lie, and
 * returns how many did.
 */
size_t pages_empty_damaged(struct tep_handle *tep, const struct cpu_pages *pages);

/* Gives the events of all CPUs to @decoder in the order of time, for as long as it takes them. */
bool pages_decode(struct event_decoder *decoder, struct tep_handle *tep,
		  const struct cpu_pages *pages, size_t nr_cpus);

#endif /* _STACKPROF_PAGES_H */
