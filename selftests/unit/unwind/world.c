// SPDX-License-Identifier: GPL-2.0
#include "selftests/unit/unwind/world.h"

static struct world *world_of(struct sp_walk *walk)
{
	return container_of(walk, struct world, walk);
}

static enum sp_lookup find_mapping(struct sp_walk *walk, u64 address, struct sp_mapping *mapping)
{
	*mapping = (struct sp_mapping){ .start = address & -CODE_BYTES, .size = CODE_BYTES };

	switch (mapping->start) {
	case CODE:
		mapping->object = 1;
		mapping->table = world_of(walk)->table;
		return SP_LOOKUP_FOUND;
	case BARE_CODE:
		mapping->object = 2;
		return SP_LOOKUP_FOUND;
	case JIT_CODE:
		return SP_LOOKUP_FOUND;
	default:
		return mapping->start == HIDDEN_CODE ? SP_LOOKUP_UNKNOWN : SP_LOOKUP_NONE;
	}
}

static enum stackprof_end read_stack(struct sp_walk *walk, u64 address, void *to, size_t size)
{
	if (address - STACK > STACK_BYTES - size)
		return STACKPROF_END_UNREADABLE;
	memcpy(to, world_of(walk)->stack + (address - STACK), size);
	return 0;
}

static bool read_code(struct sp_walk *walk, const struct sp_mapping *mapping, u64 address,
		      void *to, size_t size)
{
	g_assert_true(address - mapping->start <= CODE_BYTES - size);
	memcpy(to, world_of(walk)->code + (address - mapping->start), size);
	return true;
}

void world_reset(struct world *world, const struct sp_abi *abi)
{
	static const struct sp_walk_ops ops = { find_mapping, read_stack, read_code, NULL };

	memset(world, 0, sizeof(*world));
	world->walk = (struct sp_walk){
		.abi = abi,
		.ops = &ops,
		.max_frames = WORLD_FRAMES,
		.scan_depth = 20,
		.pc_mask = ~0ULL,
		.frames = world->frames,
		.regs.valid = BIT(abi->sp),
		.flags = STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT,
		.window = { STACK, STACK_BYTES, (unsigned long)world->stack - STACK },
	};
	world->walk.regs.r[abi->sp] = STACK;
}

enum stackprof_end world_walk(struct world *world, struct sp_walk *result)
{
	const struct sp_walk start = world->walk;
	const enum stackprof_end end = sp_walk_user(&world->walk);

	g_assert_cmpuint(world->walk.nr_frames, <=, start.max_frames);
	g_assert_cmpuint(end, <, STACKPROF_NR_ENDS);
	*result = world->walk;
	world->walk = start;
	return end;
}

static void assert_same(struct world *world, const struct sp_walk *wanted, const u64 *frames,
			enum stackprof_end end)
{
	struct sp_walk found;

	g_assert_cmpuint(world_walk(world, &found), ==, end);
	g_assert_cmpmem(world->frames, found.nr_frames * sizeof(u64),
			frames, wanted->nr_frames * sizeof(u64));
	g_assert_cmpuint(found.spill_reason, ==, wanted->spill_reason);
	g_assert_cmpuint(found.nr_kept, ==, wanted->nr_kept);
}

enum stackprof_end world_walk_every_way(struct world *world, struct sp_walk *result)
{
	const struct sp_walk start = world->walk;
	const enum stackprof_end end = world_walk(world, result);
	u64 frames[WORLD_FRAMES];

	memcpy(frames, world->frames, sizeof(frames));
	memset(&world->cache, 0, sizeof(world->cache));
	world->walk.cache = &world->cache;
	assert_same(world, result, frames, end);
	assert_same(world, result, frames, end);
	world->walk.window.size = 0;
	assert_same(world, result, frames, end);
	world->walk = start;
	return end;
}
