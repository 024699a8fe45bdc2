// SPDX-License-Identifier: GPL-2.0
/*
 * A table that passes the check is safe to walk with, on any stack, and the rule
 * cache makes no difference. The input is the table; its hash gives the stacks.
 */
#include <zlib.h>

#include "selftests/fuzz/fuzz.h"
#include "selftests/unit/unwind/world.h"
#include "tools/cfi/cfi.h"

#define NR_WALKS	4
#define FILLED_BYTES	2048

static u64 plausible_word(GRand *rand)
{
	static const u64 code[] = { CODE, CODE, CODE, CODE, BARE_CODE, JIT_CODE };
	const u32 bits = g_rand_int(rand);

	switch (bits % 16) {
	case 0:
		return (u64)g_rand_int(rand) << 32 | bits;
	case 1:
		return bits & 16 ? 0 : HIDDEN_CODE + 1;
	case 2 ... 5:
		return STACK + (bits >> 4) % (FILLED_BYTES / 8) * 8ULL;
	default:
		return code[(bits >> 4) % ARRAY_SIZE(code)] + (bits >> 16) % (CODE_BYTES / 2);
	}
}

static void make_up_stack(struct world *world, GRand *rand)
{
	struct sp_walk *walk = &world->walk;
	size_t i;

	for (i = 0; i < FILLED_BYTES; i += walk->abi->word) {
		const u64 word = plausible_word(rand);

		memcpy(world->stack + i, &word, walk->abi->word);
	}
	for (i = 0; i < STACKPROF_NR_REGS; i++)
		if (i != walk->abi->sp)
			walk->regs.r[i] = plausible_word(rand);
	walk->regs.valid |= g_rand_int(rand);
	walk->regs.pc = CODE + g_rand_int(rand) % (CODE_BYTES / 2);
	walk->can_spill = g_rand_boolean(rand);
	walk->max_frames = g_rand_int(rand) % WORLD_FRAMES;
	walk->unwinder = g_rand_boolean(rand) ? 0 : g_rand_int(rand) % STACKPROF_NR_UNWINDERS;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autofree struct stackprof_table *table = g_memdup2(data, size);
	g_autoptr(GRand) rand = NULL;
	static struct world world;
	struct sp_walk result;
	size_t i;

	if (sp_table_check(table, size) || !abi_by_id(table->abi))
		return 0;
	rand = g_rand_new_with_seed(crc32(0, data, size));
	sp_table_find(table, g_rand_int(rand));

	world_reset(&world, abi_by_id(table->abi));
	world.table = table;
	for (i = 0; i < sizeof(world.code); i += size)
		memcpy(world.code + i, data, MIN(size, sizeof(world.code) - i));
	for (i = 0; i < NR_WALKS; i++) {
		make_up_stack(&world, rand);
		world_walk_every_way(&world, &result);
	}
	return 0;
}
