/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The callers of interrupted code, from stack_trace_save(), which is all that most
 * architectures export. It starts in our own handler, so the interrupted pc is
 * searched for. The trace is fetched in pieces, to keep the interrupt's stack small.
 */
#ifndef _STACKPROF_SAVED_TRACE_H
#define _STACKPROF_SAVED_TRACE_H

#include <linux/types.h>

#define SP_SAVED_ENTRIES	40

/**
 * struct sp_saved_trace - an iterator; zero it, and set @interrupted
 * @interrupted: the pc to start after; 0 once it has been found
 * @skip: entries before those in @entries
 * @count: entries in @entries
 * @next: the first of them that has not been given out
 * @entries: the current piece
 */
struct sp_saved_trace {
	unsigned long interrupted;
	unsigned int skip;
	unsigned int count;
	unsigned int next;
	unsigned long entries[SP_SAVED_ENTRIES];
};

/* The next caller, or 0. Pieces only fit if every call is made at the same depth. */
unsigned long sp_saved_trace_next(struct sp_saved_trace *trace);

#endif /* _STACKPROF_SAVED_TRACE_H */
