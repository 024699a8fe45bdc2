// SPDX-License-Identifier: GPL-2.0
#include "tools/base/intern.h"

struct interned {
	u32 number;
	u32 size;
	u64 data[];
};

static u64 hash_bytes(const u8 *bytes, size_t size)
{
	u64 hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = hash_step(hash, word);
	}
	while (size--)
		hash = hash_step(hash, *bytes++);
	return hash;
}

void *intern(struct interner *interner, const void *data, size_t size)
{
	const u64 hash = hash_bytes(data, size);
	struct interned *known;
	u64 collisions = 0;

	for (; (known = pair_map_get(&interner->index, hash, collisions)); collisions++)
		if (known->size == size && (!size || !memcmp(known->data, data, size)))
			return known->data;
	known = arena_alloc(&interner->arena, sizeof(*known) + size);
	known->number = interner->index.used;
	known->size = size;
	if (size)
		memcpy(known->data, data, size);
	pair_map_set(&interner->index, hash, collisions, known);
	return known->data;
}

u32 interned_number(const void *copy)
{
	return ((const struct interned *)copy - 1)->number;
}

void interner_clear(struct interner *interner)
{
	pair_map_clear(&interner->index);
	arena_clear(&interner->arena);
}
