// SPDX-License-Identifier: GPL-2.0
/*
 * No layout that passes the check, and no memory, makes a runtime's walker read out of bounds or
 * run on, and the tools can name all that it gives. The input is a layout, the registers, and
 * memory that repeats all over the address space, so that every pointer leads somewhere.
 */
#include <stdlib.h>
#include <string.h>

#include "module/runtime/memory.h"
#include "selftests/fuzz/fuzz.h"
#include "tools/runtime/definitions.h"

#define MEMORY_BYTES	4096
#define MAX_FRAMES	48
#define OBJECT		1
/* The runtime's file is mapped below this, and generated code above it. */
#define FILE_END	0x10000
#define HOLE		0x4000

struct input {
	struct stackprof_layout layout;
	u64 pc;
	u64 thread_pointer;
	u64 regs[STACKPROF_NR_REGS];
	u8 memory[MEMORY_BYTES];
};

static u8 twice[2 * MEMORY_BYTES];

static struct world {
	struct input input;
	struct definitions *definitions;
	struct sp_walk walk;
	struct sp_runtimes rt;
} world;

/* Every function has a frame of two words, and those in the first half of a page are dead ends. */
static const struct {
	struct stackprof_table header;
	u32 first_row[2];
	u32 rows[2];
	struct stackprof_rule rules[2];
} table = {
	{ STACKPROF_TABLE_MAGIC, STACKPROF_TABLE_VERSION, 0, 0, 1, 2, 2 },
	{ 0, 2 },
	{ 0, 0x800U << STACKPROF_ROW_RULE_BITS | 1 },
	{
		{ STACKPROF_RULE_CFA, .where = { STACKPROF_WHERE_LOST }, .cfa_offset = 16 },
		{ STACKPROF_RULE_CFA, 0, 7, { STACKPROF_WHERE_CFA }, 0, 16, { -8 } },
	},
};

static bool is_hole(u64 address)
{
	return (address & 0xf000) == HOLE;
}

static bool copy(u64 address, void *to, size_t size)
{
	for (size_t done = 0; done < size; done += MEMORY_BYTES)
		memcpy((u8 *)to + done, twice + address % MEMORY_BYTES,
		       MIN(size - done, MEMORY_BYTES));
	return !is_hole(address);
}

static enum sp_lookup find_mapping(struct sp_walk *walk, u64 address, struct sp_mapping *mapping)
{
	if (address < FILE_END)
		*mapping = (struct sp_mapping){ 0, FILE_END, 0, OBJECT, &table.header,
						&world.input.layout };
	else
		*mapping = (struct sp_mapping){ FILE_END, 1ULL << 47 };
	return address >> 47 ? SP_LOOKUP_NONE + (address & 1) : SP_LOOKUP_FOUND;
}

static enum stackprof_end read_stack(struct sp_walk *walk, u64 address, void *to, size_t size)
{
	return copy(address, to, size) ? 0 : STACKPROF_END_UNREADABLE;
}

static bool read_code(struct sp_walk *walk, const struct sp_mapping *mapping, u64 address,
		      void *to, size_t size)
{
	return copy(address, to, size);
}

static void begin(struct sp_runtimes *rt)
{
	rt->process = 1;
	rt->thread_pointer = world.input.thread_pointer;
}

/* The sanitizer guards the end of the range. */
static bool open_range(struct sp_runtimes *rt, u64 address, struct sp_range *range)
{
	const u64 start = address - address % MEMORY_BYTES;

	*range = (struct sp_range){ start, MEMORY_BYTES, (u64)twice + MEMORY_BYTES - start };
	return !is_hole(address);
}

static bool read_memory(struct sp_runtimes *rt, u64 address, void *to, size_t size)
{
	return copy(address, to, size);
}

static enum sp_lookup locate(struct sp_runtimes *rt, u64 address, u32 *object, u32 *offset)
{
	*object = OBJECT;
	*offset = address;
	return SP_LOOKUP_FOUND;
}

static bool find(struct sp_runtimes *rt, enum sp_runtime_class class, struct sp_mapping *found)
{
	return !find_mapping(rt->walk, 0, found) && sp_layout_has_class(found->layout, class);
}

static void met(struct sp_runtimes *rt, enum sp_runtime_class class, u64 address)
{
}

static bool send(struct sp_runtimes *rt, const struct stackprof_record *record)
{
	g_autofree void *exact = g_memdup2(record, record->size);

	if (record->size % sizeof(u64) || record->size > SP_DEFINITION_BYTES)
		abort();
	definitions_take(world.definitions, 0, exact);
	return true;
}

static bool read_object(void *context, u32 id, u32 pid, u32 offset, void *to, size_t size)
{
	if (size <= STACKPROF_MAX_LINES)
		copy(offset, to, size);
	return size <= STACKPROF_MAX_LINES;
}

static void walk_once(u64 *frames, unsigned int flags)
{
	struct sp_walk *walk = &world.walk;
	u32 count;
	u8 end;

	walk->regs = (struct stackprof_regs){ world.input.pc, G_MAXUINT32 };
	memcpy(walk->regs.r, world.input.regs, sizeof(walk->regs.r));
	walk->flags = flags;
	walk->overlay = NULL;
	end = sp_walk_user(walk);
	sp_runtimes_seek_overlay(&world.rt);
	count = walk->nr_frames;
	if (walk->overlay)
		count = sp_overlay_merge(walk->overlay, frames, count, MAX_FRAMES, &end);
	if (count > MAX_FRAMES || end >= STACKPROF_NR_ENDS)
		abort();

	definitions_translate(world.definitions, 0, frames, count);
	for (u32 i = 0; i < count; i++) {
		if (stackprof_frame_method(frames[i]) != STACKPROF_LANGUAGE)
			continue;
		/* Every language frame has been defined. */
		if (!stackprof_frame_serial(frames[i]))
			abort();
		definitions_locate(world.definitions, frames[i]);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct sp_runtime_ops ops = {
		begin, open_range, read_memory, locate, find, met, send
	};
	static const struct sp_walk_ops walk_ops = { find_mapping, read_stack, read_code };
	static struct stackprof_group groups[MAX_FRAMES];
	static u64 overlaid[MAX_FRAMES], frames[MAX_FRAMES];
	struct stackprof_layout *layout = &world.input.layout;

	memset(&world, 0, sizeof(world));
	memcpy(&world.input, data, MIN(size, sizeof(world.input)));
	memcpy(twice, world.input.memory, MEMORY_BYTES);
	memcpy(twice + MEMORY_BYTES, world.input.memory, MEMORY_BYTES);
	if (!sp_layout_check(layout))
		return 0;

	world.walk = (struct sp_walk){
		.abi = layout->abi == STACKPROF_ABI_ARM64 ? &sp_abi_arm64 : &sp_abi_x86_64,
		.ops = &walk_ops,
		.max_frames = MAX_FRAMES,
		.scan_depth = 2,
		.pc_mask = (1ULL << 48) - 1,
		.frames = frames,
	};
	world.rt.overlay.groups = groups;
	world.rt.overlay.frames = overlaid;
	sp_runtimes_init(&world.rt, &ops, &world.walk);
	world.definitions = definitions_new(1, read_object, NULL);
	/* The second walk finds what the first has remembered. */
	walk_once(frames, STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT);
	walk_once(frames, STACKPROF_BY_TABLE);
	definitions_free(world.definitions);
	return 0;
}
