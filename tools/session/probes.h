/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the module the probes that the name of an event stands for. */
#ifndef _STACKPROF_SESSION_PROBES_H
#define _STACKPROF_SESSION_PROBES_H

#include "tools/probe/functions.h"
#include "tools/session/request.h"

#define KPROBE_PREFIX	"kprobe:"
#define UPROBE_PREFIX	"uprobe:"

/* For a trace event or a kprobe, which is the session's event number @index. Before the start. */
bool probes_add_in_kernel(int control, u32 index, const char *event, GError **error);

/*
 * The file of "uprobe:FILE:SYMBOL", for probed_file_close(); or NULL. Sets @symbol to the rest.
 * FILE is looked for in what @request, which may be NULL, samples.
 */
struct probed_file *probes_open_file(const char *event, const struct request *request,
				     const char **symbol, GError **error);

/* After the start, since only then does the kernel tell whether it can probe a function. */
bool probes_add_in_file(int control, u32 index, const struct probed_file *file, const char *symbol,
			GError **error);

/* One of those. Returns 0 or an errno. */
int probes_add_function(int control, u32 index, const struct probed_file *file,
			const struct function_symbol *function, u32 factors);

#endif /* _STACKPROF_SESSION_PROBES_H */
