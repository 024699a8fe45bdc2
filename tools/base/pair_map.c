// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "tools/base/pair_map.h"

#define FIRST_BITS	10

static void grow(struct pair_map *map)
{
	struct pair_map old = *map;

	map->shift = old.slots ? old.shift - 1 : 64 - FIRST_BITS;
	map->size = (size_t)1 << (64 - map->shift);
	map->slots = g_new0(struct pair_slot, map->size);
	for (size_t i = 0; old.slots && i < old.size; i++)
		if (old.slots[i].value)
			*pair_map_probe(map, old.slots[i].a, old.slots[i].b) = old.slots[i];
	g_free(old.slots);
}

void pair_map_set(struct pair_map *map, u64 a, u64 b, void *value)
{
	struct pair_slot *slot;

	if (map->used >= map->size / 8 * 5)
		grow(map);
	slot = pair_map_probe(map, a, b);
	map->used += !slot->value;
	*slot = (struct pair_slot){ a, b, value };
}

void pair_map_clear(struct pair_map *map)
{
	g_free(map->slots);
	*map = (struct pair_map){};
}
