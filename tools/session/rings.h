/* SPDX-License-Identifier: GPL-2.0 */
/* The per-CPU rings of one tracefs instance, set up for reading the module's events. */
#ifndef _STACKPROF_RINGS_H
#define _STACKPROF_RINGS_H

#include <poll.h>

#include "tools/input/pages.h"

struct rings;

/* Whether @path lies in tracefs. */
bool rings_path_is_live(const char *path);

/*
 * @path is the tracefs root, an instance or one CPU's trace_pipe_raw; NULL is the
 * module's own instance. Open it only as the session's owner: what is in the
 * rings is thrown away. rings_close() puts back every setting that was changed,
 * but the module's own instance keeps the monotonic clock.
 */
struct rings *rings_open(const char *path, GError **error);
void rings_close(struct rings *rings);

struct tep_handle *rings_formats(const struct rings *rings);

/* The CPU of a trace_pipe_raw, or -1. */
int rings_only_cpu(const struct rings *rings);

/* Appends a struct pollfd for each ring, which is readable when that is filling up. */
void rings_add_pollfds(const struct rings *rings, GArray *pollfds);

/* Takes what is there, up to a limit: a new array of struct cpu_pages that owns their data. */
GArray *rings_read(struct rings *rings);

/*
 * Whether another read is needed to have all that was there @nr_reads reads ago. Other
 * events than ours may keep coming, even from these very reads.
 */
bool rings_need_more(const struct rings *rings, unsigned int nr_reads);

#endif /* _STACKPROF_RINGS_H */
