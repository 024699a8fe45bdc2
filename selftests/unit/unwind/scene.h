/* SPDX-License-Identifier: GPL-2.0 */
/* Setting up a stack in the made-up process, and judging the walk of it, with cmocka. */
#ifndef _STACKPROF_TEST_SCENE_H
#define _STACKPROF_TEST_SCENE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "selftests/unit/unwind/world.h"

/* The functions of a scene are numbered, and lie this far apart. */
#define FUNCTION_BYTES	0x100
#define IN(function)	(CODE + (function) * FUNCTION_BYTES + 0x40)

#define LEAF		(STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT)
#define TABLE		STACKPROF_BY_TABLE
#define CHAIN_GUESS	(STACKPROF_BY_CHAIN | STACKPROF_FRAME_GUESS)
#define SCAN_GUESS	(STACKPROF_BY_SCAN | STACKPROF_FRAME_GUESS)

/* CFA = reg + offset; then where the return address and the frame pointer are, if saved. */
#define RULE(reg, offset, ...) \
	{ .kind = STACKPROF_RULE_CFA, .cfa_reg = (reg), .cfa_offset = (offset), __VA_ARGS__ }
#define SAVES_RA(ra)		.where = { STACKPROF_WHERE_CFA }, .saved = { ra }
#define SAVES_BOTH(ra, fp) \
	.where = { STACKPROF_WHERE_CFA, STACKPROF_WHERE_CFA }, .saved = { ra, fp }

struct expected {
	u64 address;
	unsigned int flags;
};

static struct world world;
static struct sp_walk result;
static GBytes *table;

static inline void set_scene(const struct sp_abi *abi, const struct stackprof_rule *rules,
			     size_t count)
{
	const struct elf_file file = { .size = CODE_BYTES, .word = 4, .header.e_machine = EM_386 };
	struct cfi_compiler compiler;
	size_t i;

	cfi_compiler_init(&compiler, &file);
	for (i = 0; i < count; i++)
		cfi_add(&compiler, i * FUNCTION_BYTES, (i + 1) * FUNCTION_BYTES, &rules[i]);
	cfi_lay(&compiler, CFI_OVER);
	g_clear_pointer(&table, g_bytes_unref);
	table = cfi_emit(&compiler);
	cfi_compiler_release(&compiler);

	world_reset(&world, abi);
	world.table = g_bytes_get_data(table, NULL);
	assert_null(sp_table_check(world.table, g_bytes_get_size(table)));
}

static inline void put(size_t offset, u64 value)
{
	const u32 narrow = value;

	memcpy(world.stack + offset, world.walk.abi->word == 4 ? (void *)&narrow : &value,
	       world.walk.abi->word);
}

static inline void set_reg(unsigned int reg, u64 value)
{
	world.walk.regs.r[reg] = value;
	world.walk.regs.valid |= BIT(reg);
}

static inline enum stackprof_end walk_from(u64 pc)
{
	world.walk.regs.pc = pc;
	return world_walk_every_way(&world, &result);
}

static inline u64 frame_of(const struct expected *frame)
{
	const u64 start = frame->address & -CODE_BYTES;

	if (start == JIT_CODE)
		return stackprof_frame(frame->address, frame->flags);
	return stackprof_object_frame(start == CODE ? 1 : 2, frame->address - start, frame->flags);
}

/* Walks from the first of the frames, each given as { address, flags }. */
#define assert_walk(end, ...) do { \
	const struct expected frames[] = { __VA_ARGS__ }; \
	\
	assert_int_equal(walk_from(frames[0].address), STACKPROF_END_##end); \
	assert_int_equal(result.nr_frames, ARRAY_SIZE(frames)); \
	for (size_t n = 0; n < ARRAY_SIZE(frames); n++) \
		assert_int_equal(world.frames[n], frame_of(&frames[n])); \
} while (0)

#endif /* _STACKPROF_TEST_SCENE_H */
