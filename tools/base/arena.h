/* SPDX-License-Identifier: GPL-2.0 */
/* Many small objects that are all freed at once. Start from all zeros. */
#ifndef _STACKPROF_ARENA_H
#define _STACKPROF_ARENA_H

#include <glib.h>

#include "tools/base/base.h"

struct arena {
	GSList *blocks;
	char *next;
	size_t left;
	size_t bytes;
};

void arena_grow(struct arena *arena, size_t size);
void arena_clear(struct arena *arena);

/* The memory is zeroed. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (unlikely(size >= arena->left))
		arena_grow(arena, size);
	arena->left -= size;
	arena->next += size;
	return arena->next - size;
}

static inline void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	return size ? memcpy(arena_alloc(arena, size), data, size) : NULL;
}

static inline char *arena_string(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

#endif /* _STACKPROF_ARENA_H */
