// SPDX-License-Identifier: GPL-2.0
#include "tools/base/arena.h"

/* Large enough that calloc() takes fresh pages and need not clear them. */
#define BLOCK_SIZE	(1 << 20)

void arena_grow(struct arena *arena, size_t size)
{
	arena->left = MAX(size, BLOCK_SIZE);
	arena->next = g_malloc0(arena->left);
	arena->blocks = g_slist_prepend(arena->blocks, arena->next);
	arena->bytes += arena->left;
}

void arena_clear(struct arena *arena)
{
	g_slist_free_full(arena->blocks, g_free);
	*arena = (struct arena){};
}
