/* SPDX-License-Identifier: GPL-2.0 */
/* What can be probed in the running kernel. */
#ifndef _STACKPROF_PROBE_KERNEL_H
#define _STACKPROF_PROBE_KERNEL_H

#include <glib.h>

#include "tools/base/base.h"

/* Each returns a new array of strings, or NULL. These are "SYSTEM:NAME". */
GPtrArray *kernel_trace_events(GError **error);
/* Those that the function tracer knows, which is what a kprobe needs on most architectures. */
GPtrArray *kernel_traceable_functions(GError **error);

/* @address is 0 if the kernel hides it. */
struct kernel_function {
	char *name;
	u64 address;
};

/* A new array, or NULL: all that match @glob, and the compiler's special copies of those. */
GArray *kernel_find_functions(const char *glob, GError **error);

#endif /* _STACKPROF_PROBE_KERNEL_H */
