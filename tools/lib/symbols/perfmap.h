/* SPDX-License-Identifier: GPL-2.0 */
/* The text of a perf-PID.map: lines of "START SIZE NAME", of which the later one wins. */
#ifndef _STACKPROF_PERFMAP_H
#define _STACKPROF_PERFMAP_H

#include "lib/base.h"

struct perf_map;

struct perf_map *perf_map_new(void);
void perf_map_free(struct perf_map *map);

/*
 * Adds the lines in @text and skips any that make no sense. Returns the length of the
 * whole lines. An unfinished last line counts too, and is to be given again when it grows.
 */
size_t perf_map_add(struct perf_map *map, const char *text, size_t size);

/* The name at @address and the start that its line gave, or NULL. */
const char *perf_map_find(const struct perf_map *map, u64 address, u64 *start);

#endif /* _STACKPROF_PERFMAP_H */
