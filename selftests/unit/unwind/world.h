/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up process for the walker: a file with a table, one without, JIT code and a stack. */
#ifndef _STACKPROF_TEST_WORLD_H
#define _STACKPROF_TEST_WORLD_H

#include "module/walker/walk.h"
#include "tools/cfi/compiler.h"

#define CODE		0x400000
#define BARE_CODE	0x500000	/* a file whose table is not loaded */
#define JIT_CODE	0x600000
#define HIDDEN_CODE	0x700000	/* cannot be looked up now */
#define CODE_BYTES	0x4000

#define STACK		0x7f000000
#define STACK_BYTES	0x10000
#define WORLD_FRAMES	256

struct world {
	struct sp_walk walk;
	const struct stackprof_table *table;
	struct sp_rule_cache cache;
	u64 frames[WORLD_FRAMES];
	u8 code[CODE_BYTES];		/* the same in every mapping */
	u8 stack[STACK_BYTES];
};

/* Settings for a plain walk, with a window and without the cache. */
void world_reset(struct world *world, const struct sp_abi *abi);

/* From world->walk, which keeps its registers and flags; @result is the walk at its end. */
enum stackprof_end world_walk(struct world *world, struct sp_walk *result);

/* Aborts unless the cache, cold or warm, and the window make no difference to the walk. */
enum stackprof_end world_walk_every_way(struct world *world, struct sp_walk *result);

#endif /* _STACKPROF_TEST_WORLD_H */
