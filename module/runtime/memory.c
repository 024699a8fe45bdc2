// SPDX-License-Identifier: GPL-2.0
#include "module/runtime/memory.h"

#define COST_READ		24
#define BYTES_PER_COST		32
#define COST_LOAD		3
#define LOWEST_ADDRESS		4096
#define SMALLEST_PAGE		4096

bool sp_read(struct sp_runtimes *rt, u64 address, void *to, size_t size)
{
	if (sp_spend(rt, COST_READ + size / BYTES_PER_COST) && rt->ops->read(rt, address, to, size))
		return true;
	memset(to, 0, size);
	rt->missed = true;
	return false;
}

bool sp_find_range(struct sp_runtimes *rt, u64 address, struct sp_range *near)
{
	struct sp_range *range, opened;
	unsigned int i;

	if (!sp_spend(rt, COST_LOAD))
		return false;
	for (i = 0; i < rt->nr_faults && i < SP_NR_RANGES; i++)
		if (rt->faulted[i] == address / SMALLEST_PAGE)
			return false;
	for (range = rt->ranges; range <= rt->last_range; range++)
		if (sp_has(range, address))
			goto found;

	/* A failure is paid for by the slow read that follows. Without the mmap lock, all fail. */
	if (address < LOWEST_ADDRESS || !rt->ops->open(rt, address, &opened))
		return false;
	sp_spend(rt, SP_COST_LOOKUP);
	opened = sp_fetchable(opened);
	if (!sp_has(&opened, address))
		return false;
	range = &rt->ranges[rt->nr_ranges++ % SP_NR_RANGES];
	*range = opened;
	if (range > rt->last_range)
		rt->last_range = range;
found:
	*near = *range;
	return true;
}

bool sp_open_unreached(struct sp_runtimes *rt)
{
	const u64 address = rt->unreached;

	rt->unreached = 0;
	return address && sp_find_range(rt, address, &rt->near[SP_NR_NEAR - 1]);
}

/*
 * A page that faults may be present all the same: aged, or marked by the NUMA balancer. It would
 * fault for each frame of a recursion, so the rest of the walk reads it slowly at once.
 */
bool sp_fetch_slowly(struct sp_runtimes *rt, u64 base, u16 offset, u64 *word, bool faulted)
{
	unsigned int i;

	if (faulted) {
		sp_spend(rt, SP_COST_FAULT);
		rt->faulted[rt->nr_faults++ % SP_NR_RANGES] = base / SMALLEST_PAGE;
		for (i = 0; i < SP_NR_NEAR; i++)
			rt->near[i].size = 0;
	}
	return sp_read(rt, base + (offset & SP_MAX_FIELD), word, sizeof(*word));
}

u64 sp_mix_memory(struct sp_runtimes *rt, u64 hash, u64 address, u32 size)
{
	const u32 count = (size + sizeof(u64) - 1) / sizeof(u64);
	u32 i;

	sp_read(rt, address, rt->scratch, count * sizeof(u64));
	for (i = 0; i < count; i++)
		hash = sp_mix(hash, rt->scratch[i]);
	return hash;
}

/* HotSpot and V8 align their fields, so one that lies across two words is no field. */
u64 sp_load(struct sp_runtimes *rt, u64 address, unsigned int size)
{
	const unsigned int offset = address % sizeof(u64);

	if (unlikely(offset + size > sizeof(u64) || !sp_spend(rt, COST_LOAD))) {
		rt->missed = true;
		return 0;
	}
	return sp_part(sp_fetch_one(rt, &rt->near[SP_NR_NEAR - 1], address - offset, 0), offset,
		       size);
}

u8 sp_next_byte(struct sp_runtimes *rt, struct sp_bytes *bytes)
{
	const u64 word_at = bytes->at & ~(sizeof(u64) - 1);

	if (bytes->at >= bytes->end || !sp_spend(rt, 1)) {
		rt->missed = true;
		return 0;
	}
	if (word_at != bytes->word_at) {
		bytes->word = sp_load_word(rt, word_at);
		bytes->word_at = word_at;
	}
	return sp_part(bytes->word, bytes->at++, 1);
}

bool sp_fields_are_near(const u16 *offsets, unsigned int count)
{
	while (count--)
		if (offsets[count] > SP_MAX_FIELD)
			return false;
	return true;
}

int sp_find_bytes(const u8 *code, int length, const char *pattern, int size)
{
	int at;

	for (at = 0; at + size <= length; at++)
		if (code[at] == (u8)*pattern && !memcmp(code + at, pattern, size))
			return at;
	return -1;
}
