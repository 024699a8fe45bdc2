/* SPDX-License-Identifier: GPL-2.0 */
/* The text of a perf-PID.map: lines of "START SIZE NAME", of which the later one wins. */
#ifndef _STACKPROF_PERFMAP_H
#define _STACKPROF_PERFMAP_H

#include "tools/base/base.h"

struct perf_map;

struct perf_map *perf_map_new(void);
void perf_map_free(struct perf_map *map);

/*
 * Adds the lines in @text and skips any that make no sense. Returns the length of the
 * whole lines. An unfinished last line counts too, and is to be given again when it grows.
 * @written_by is a time by which all of @text had been written.
 */
size_t perf_map_add(struct perf_map *map, const char *text, size_t size, u64 written_by);

/* Adds one function in the same way. False if it has no name, or makes no sense. */
bool perf_map_put(struct perf_map *map, u64 start, u64 size, const char *name, u64 written_by);

/**
 * struct perf_symbol - one line
 * @start: as the line gave it
 * @name: a GRefString
 * @replaced_by: if it took the place of other code, the time by which it had; else 0
 */
struct perf_symbol {
	u64 start;
	char *name;
	u64 replaced_by;
};

/* The symbol at @address, valid until @map changes; or NULL. */
const struct perf_symbol *perf_map_find(const struct perf_map *map, u64 address);

#endif /* _STACKPROF_PERFMAP_H */
