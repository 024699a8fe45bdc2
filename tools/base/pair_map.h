/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A map from two integers to a pointer. It is looked up for every sample and for
 * every frame of a new stack, where GHashTable's calls through pointers would cost
 * more than all the rest. Start from all zeros.
 */
#ifndef _STACKPROF_PAIR_MAP_H
#define _STACKPROF_PAIR_MAP_H

#include "tools/base/base.h"

struct pair_slot {
	u64 a;
	u64 b;
	void *value;
};

struct pair_map {
	struct pair_slot *slots;
	size_t size;
	size_t used;
	unsigned int shift;
};

/* 2^64 divided by the golden ratio: its products are well spread in their top bits. */
#define HASH_MULTIPLIER	0x9e3779b97f4a7c15ULL

static inline u64 hash_step(u64 hash, u64 word)
{
	hash = (hash ^ word) * HASH_MULTIPLIER;
	return hash << 32 | hash >> 32;
}

static inline struct pair_slot *pair_map_probe(const struct pair_map *map, u64 a, u64 b)
{
	size_t i = (hash_step(0, a) ^ b) * HASH_MULTIPLIER >> map->shift;

	while (map->slots[i].value && (map->slots[i].a != a || map->slots[i].b != b))
		i = (i + 1) & (map->size - 1);
	return &map->slots[i];
}

static inline void *pair_map_get(const struct pair_map *map, u64 a, u64 b)
{
	return likely(map->slots) ? pair_map_probe(map, a, b)->value : NULL;
}

/* @value must not be NULL. */
void pair_map_set(struct pair_map *map, u64 a, u64 b, void *value);
void pair_map_clear(struct pair_map *map);

#endif /* _STACKPROF_PAIR_MAP_H */
