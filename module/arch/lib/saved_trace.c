// SPDX-License-Identifier: GPL-2.0
#include <linux/stacktrace.h>

#include "module/arch/lib/saved_trace.h"

/* No handler is this deep: a trace that has not shown the pc by now never will. */
#define MAX_HANDLER_DEPTH	(2 * SP_SAVED_ENTRIES)

unsigned long sp_saved_trace_next(struct sp_saved_trace *trace)
{
	unsigned long entry;

	for (;;) {
		if (trace->next == trace->count) {
			if (trace->count % SP_SAVED_ENTRIES)
				return 0;
			trace->skip += trace->count;
			if (trace->interrupted && trace->skip >= MAX_HANDLER_DEPTH)
				return 0;
			trace->count = stack_trace_save(trace->entries, SP_SAVED_ENTRIES,
							trace->skip);
			trace->next = 0;
			if (!trace->count)
				return 0;
		}

		entry = trace->entries[trace->next++];
		if (!trace->interrupted)
			return entry;
		if (entry == trace->interrupted)
			trace->interrupted = 0;
	}
}
