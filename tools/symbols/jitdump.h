/* SPDX-License-Identifier: GPL-2.0 */
/* The file jit-PID.dump, in which a JIT logs the code that it makes, as perf defines it. */
#ifndef _STACKPROF_JITDUMP_H
#define _STACKPROF_JITDUMP_H

#include "tools/symbols/perfmap.h"

/*
 * Adds to @map the code in the whole records of @fd from *@offset on, and moves that past them.
 * Records that are not dated on our clock count as written at @now. Returns whether any was added.
 */
bool jitdump_read(int fd, u64 *offset, u64 now, struct perf_map *map);

#endif /* _STACKPROF_JITDUMP_H */
