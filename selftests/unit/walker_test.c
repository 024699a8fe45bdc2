// SPDX-License-Identifier: GPL-2.0
/* The user walker on x86-64 stacks in an array. Every walk is made with and without the cache. */
#include "selftests/unit/unwind/scene.h"

#define ABOVE_SCAN	(STACKPROF_BY_TABLE | STACKPROF_FRAME_GUESS)

enum { RAX, RDX, RCX, RBX, RBP = 6, RSP, R11 = 11 };
enum {
	NO_CFI, START, FRAMELESS, PUSHES_RBP, USES_RBP, USES_RBX, USES_R11, REALIGNED, CLONE,
	DEAD_END, COMPLEX, SIGNAL,
};

#define SIGNAL_BLOCK	40
#define SIGNAL_RBP	(SIGNAL_BLOCK + 10 * 8)
#define SIGNAL_RSP	(SIGNAL_BLOCK + 15 * 8)
#define SIGNAL_RIP	(SIGNAL_BLOCK + 16 * 8)

static const struct stackprof_rule rules[] = {
	[START] = { .kind = STACKPROF_RULE_ROOT },
	[FRAMELESS] = RULE(RSP, 8, SAVES_RA(-8)),
	[PUSHES_RBP] = RULE(RSP, 16, SAVES_BOTH(-8, -16)),
	[USES_RBP] = RULE(RBP, 16, SAVES_BOTH(-8, -16)),
	[USES_RBX] = RULE(RBX, 16, SAVES_RA(-8)),
	[USES_R11] = RULE(R11, 8, SAVES_RA(-8)),
	[REALIGNED] = {
		.kind = STACKPROF_RULE_CFA_DEREF, .cfa_reg = RBP, .cfa_offset = -8,
		.where = { STACKPROF_WHERE_CFA, STACKPROF_WHERE_FP }, .saved = { -8, 0 },
	},
	[CLONE] = {
		.kind = STACKPROF_RULE_CFA, .flags = STACKPROF_RULE_CLONE, .cfa_reg = RSP,
		.cfa_offset = 8, .where = { STACKPROF_WHERE_CFA }, .saved = { -8 },
	},
	[DEAD_END] = { .kind = STACKPROF_RULE_CFA, .where = { STACKPROF_WHERE_LOST } },
	[COMPLEX] = { .kind = STACKPROF_RULE_COMPLEX },
	[SIGNAL] = {
		.kind = STACKPROF_RULE_SIGNAL, .flags = STACKPROF_RULE_PLANTED,
		.cfa_offset = SIGNAL_BLOCK,
	},
};

/* Each function has "call *%rax" before the place that IN() gives. */
static int set_up(void **state)
{
	size_t i;

	set_scene(&sp_abi_x86_64, rules, ARRAY_SIZE(rules));
	for (i = 0; i < ARRAY_SIZE(rules); i++)
		memcpy(&world.code[IN(i) - CODE - 2], "\xff\xd0", 2);
	return 0;
}

static void registers_come_from_the_right_frame(void **state)
{
	set_reg(RBP, 0xdead);
	set_reg(RBX, STACK + 0x200);
	put(0, STACK + 0x100);
	put(8, IN(FRAMELESS));
	put(16, IN(USES_RBP));
	put(0x108, IN(USES_RBX));
	put(0x208, IN(START));
	assert_walk(ROOT, { IN(PUSHES_RBP), LEAF }, { IN(FRAMELESS), TABLE },
		    { IN(USES_RBP), TABLE }, { IN(USES_RBX), TABLE }, { IN(START), TABLE });
}

static void realigned_frame_is_followed(void **state)
{
	set_reg(RBP, STACK + 0x80);
	put(0x78, STACK + 0x110);
	put(0x80, STACK + 0x200);
	put(0x108, IN(USES_RBP));
	put(0x208, IN(START));
	assert_walk(ROOT, { IN(REALIGNED), LEAF }, { IN(USES_RBP), TABLE }, { IN(START), TABLE });
}

static void return_address_is_looked_up_a_byte_early(void **state)
{
	const u64 end_of_frameless = CODE + PUSHES_RBP * FUNCTION_BYTES;

	put(0, end_of_frameless);
	put(8, IN(START));
	assert_walk(ROOT, { IN(FRAMELESS), LEAF }, { end_of_frameless, TABLE },
		    { IN(START), TABLE });
	assert_walk(ROOT, { end_of_frameless, LEAF }, { IN(START), TABLE });
}

static void only_one_over_the_depth_is_cut(void **state)
{
	const u32 depth = 100;
	size_t i;

	for (i = 0; i < depth - 2; i++)
		put(i * 8, IN(FRAMELESS));
	put(i * 8, IN(START));

	for (i = depth - 1; i <= depth + 1; i++) {
		world.walk.max_frames = i;
		assert_int_equal(walk_from(IN(FRAMELESS)),
				 i < depth ? STACKPROF_END_DEPTH : STACKPROF_END_ROOT);
		assert_int_equal(result.nr_frames, MIN(i, depth));
	}
}

static void bad_stacks_are_cut(void **state)
{
	set_reg(RBP, STACK + 0x100);
	put(0x100, STACK + 0x100);
	put(0x108, IN(USES_RBP));
	assert_walk(BAD_FRAME, { IN(USES_RBP), LEAF }, { IN(USES_RBP), TABLE });
	put(0x100, STACK + 0x203);
	assert_walk(BAD_FRAME, { IN(USES_RBP), LEAF }, { IN(USES_RBP), TABLE });
	put(0x100, 0xffff888000000000);
	assert_walk(UNREADABLE, { IN(USES_RBP), LEAF }, { IN(USES_RBP), TABLE });

	assert_walk(NO_MAPPING, { IN(FRAMELESS), LEAF });
	set_reg(RSP, STACK + 1);
	assert_walk(BAD_FRAME, { IN(FRAMELESS), LEAF });
	set_reg(RSP, STACK + STACK_BYTES - 8);
	put(STACK_BYTES - 8, IN(FRAMELESS));
	assert_walk(UNREADABLE, { IN(FRAMELESS), LEAF }, { IN(FRAMELESS), TABLE });
}

static void cycle_over_distant_stacks_ends(void **state)
{
	set_reg(RBP, STACK + 0x100);
	put(0x100, STACK + 0x8000);
	put(0x108, IN(USES_RBP));
	put(0x8000, STACK + 0x100);
	put(0x8008, IN(USES_RBP));
	assert_int_equal(walk_from(IN(USES_RBP)), STACKPROF_END_BAD_FRAME);
	assert_in_range(result.nr_frames, 2, 20);
}

static void chain_step_is_a_guess_and_tables_resume(void **state)
{
	const u64 jit = JIT_CODE + 0x40;

	set_reg(RBP, STACK + 0x100);
	put(0x100, STACK + 0x200);
	put(0x108, jit);
	put(0x208, IN(FRAMELESS));
	put(0x210, IN(START));
	assert_walk(ROOT, { IN(NO_CFI), LEAF }, { jit, CHAIN_GUESS },
		    { IN(FRAMELESS), CHAIN_GUESS }, { IN(START), TABLE });

	world.walk.unwinder = STACKPROF_UNWINDER_TABLE;
	assert_walk(NO_RULE, { IN(NO_CFI), LEAF });
}

static void forced_chain_is_sure_only_where_a_rule_agrees(void **state)
{
	world.walk.unwinder = STACKPROF_UNWINDER_CHAIN;
	set_reg(RBP, STACK + 0x100);
	put(0x100, STACK + 0x200);
	put(0x108, IN(FRAMELESS));
	put(0x208, IN(START));
	assert_walk(ROOT, { IN(USES_RBP), LEAF }, { IN(FRAMELESS), STACKPROF_BY_CHAIN },
		    { IN(START), CHAIN_GUESS });
}

static void scan_takes_only_what_follows_a_call(void **state)
{
	put(0, 12345);
	put(8, STACK + 64);
	put(16, IN(PUSHES_RBP) + 1);
	put(24, IN(FRAMELESS));
	put(32, IN(START));
	assert_walk(ROOT, { IN(NO_CFI), LEAF }, { IN(FRAMELESS), SCAN_GUESS },
		    { IN(START), ABOVE_SCAN });
}

static void marks_above_a_scan_outlast_a_spill(void **state)
{
	world.walk.can_spill = true;
	put(0, IN(FRAMELESS));
	put(8, IN(FRAMELESS));
	put(16, BARE_CODE + 0x100);
	assert_int_equal(walk_from(IN(NO_CFI)), STACKPROF_END_NO_TABLE);
	assert_int_equal(result.spill_reason, SP_SPILL_REASON_HERE);

	world.walk.flags = result.flags;
	put(8, IN(START));
	assert_walk(ROOT, { IN(FRAMELESS), ABOVE_SCAN }, { IN(FRAMELESS), ABOVE_SCAN },
		    { IN(START), ABOVE_SCAN });
}

static void jit_may_chain_to_what_follows_no_call(void **state)
{
	const u64 inner = JIT_CODE + 0x31, outer = JIT_CODE + 0x51;

	set_reg(RBP, STACK + 0x100);
	put(0x100, STACK + 0x200);
	put(0x108, outer);
	put(0x208, IN(START) + 1);
	assert_walk(ROOT, { inner, LEAF }, { outer, CHAIN_GUESS }, { IN(START) + 1, CHAIN_GUESS });

	world.walk.unwinder = STACKPROF_UNWINDER_CHAIN;
	set_reg(RBP, STACK + 0x200);
	assert_walk(BAD_FRAME, { IN(NO_CFI), LEAF });
}

static void scan_is_clipped(void **state)
{
	size_t i;

	for (i = 0; i < 50; i++)
		put(i * 8, IN(NO_CFI));
	world.walk.scan_depth = 3;
	assert_walk(DEPTH, { IN(NO_CFI), LEAF }, { IN(NO_CFI), SCAN_GUESS },
		    { IN(NO_CFI), SCAN_GUESS }, { IN(NO_CFI), SCAN_GUESS });
}

static void signal_frame_leads_to_a_lower_stack(void **state)
{
	const u64 interrupted = CODE + USES_RBP * FUNCTION_BYTES, frame = 0x8008;

	set_reg(RSP, STACK + frame - 8);
	put(frame - 8, IN(SIGNAL));
	put(frame + SIGNAL_RIP, interrupted);
	put(frame + SIGNAL_RSP, STACK + 0x80);
	put(frame + SIGNAL_RBP, STACK + 0x100);
	put(0x108, IN(START));
	assert_walk(ROOT, { IN(FRAMELESS), LEAF }, { IN(SIGNAL), TABLE | STACKPROF_FRAME_EXACT },
		    { interrupted, TABLE | STACKPROF_FRAME_EXACT }, { IN(START), TABLE });
}

static void byte_before_a_trampoline_is_not_in_it(void **state)
{
	const u64 before = CODE + SIGNAL * FUNCTION_BYTES;

	world.walk.unwinder = STACKPROF_UNWINDER_TABLE;
	put(SIGNAL_RIP, IN(START));
	put(SIGNAL_RSP, STACK + 0x400);
	assert_walk(NO_RULE, { before, LEAF });
	assert_walk(ROOT, { before + 1, LEAF }, { IN(START), TABLE | STACKPROF_FRAME_EXACT });
}

static void only_the_child_of_a_clone_is_a_root(void **state)
{
	put(0, IN(START));
	set_reg(RAX, 0);
	assert_walk(ROOT, { IN(CLONE), LEAF });
	set_reg(RAX, 77);
	assert_walk(ROOT, { IN(CLONE), LEAF }, { IN(START), TABLE });
}

static void dead_end_is_neither_guessed_nor_handed_over(void **state)
{
	world.walk.can_spill = true;
	put(0, IN(START));
	assert_walk(NO_RULE, { IN(DEAD_END), LEAF });
	assert_int_equal(result.spill_reason, SP_SPILL_REASON_NONE);
}

static void scratch_register_outlives_only_a_frameless_callee(void **state)
{
	world.walk.can_spill = true;
	set_reg(R11, STACK + 0x100);
	put(0, IN(USES_R11));
	put(8, IN(USES_R11));
	put(0x100, IN(START));
	assert_walk(ROOT, { IN(FRAMELESS), LEAF }, { IN(USES_R11), TABLE }, { IN(START), TABLE });
	assert_walk(NO_RULE, { IN(PUSHES_RBP), LEAF }, { IN(USES_R11), TABLE });
	assert_int_equal(result.spill_reason, SP_SPILL_REASON_RESTART);
}

static void complex_rule_asks_for_a_restart(void **state)
{
	put(0, IN(COMPLEX));
	put(8, IN(START));
	assert_walk(ROOT, { IN(FRAMELESS), LEAF }, { IN(COMPLEX), TABLE },
		    { IN(START), SCAN_GUESS });
	world.walk.can_spill = true;
	assert_walk(NO_RULE, { IN(FRAMELESS), LEAF }, { IN(COMPLEX), TABLE });
	assert_int_equal(result.spill_reason, SP_SPILL_REASON_RESTART);
}

static void spill_has_the_registers_of_its_frame(void **state)
{
	const u64 targets[] = { BARE_CODE + 0x40, HIDDEN_CODE + 0x40 };
	size_t i;

	world.walk.can_spill = true;
	put(0, IN(PUSHES_RBP));
	put(8, 0x1234);
	for (i = 0; i < ARRAY_SIZE(targets); i++) {
		put(16, targets[i]);
		assert_int_equal(walk_from(IN(FRAMELESS)),
				 i ? STACKPROF_END_NO_MAPPING : STACKPROF_END_NO_TABLE);
		assert_int_equal(result.spill_reason, SP_SPILL_REASON_HERE);
		assert_int_equal(result.nr_kept, 2);
		assert_int_equal(result.regs.pc, targets[i]);
		assert_int_equal(result.regs.valid, BIT(RSP) | BIT(RBP));
		assert_int_equal(result.regs.r[RSP], STACK + 24);
		assert_int_equal(result.regs.r[RBP], 0x1234);
	}
}

static void file_without_its_table_is_not_scanned(void **state)
{
	put(0, IN(START));
	assert_walk(NO_TABLE, { BARE_CODE + 0x40, LEAF });
}

#define TEST(name)	cmocka_unit_test_setup(name, set_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(registers_come_from_the_right_frame),
		TEST(realigned_frame_is_followed),
		TEST(return_address_is_looked_up_a_byte_early),
		TEST(only_one_over_the_depth_is_cut),
		TEST(bad_stacks_are_cut),
		TEST(cycle_over_distant_stacks_ends),
		TEST(chain_step_is_a_guess_and_tables_resume),
		TEST(forced_chain_is_sure_only_where_a_rule_agrees),
		TEST(scan_takes_only_what_follows_a_call),
		TEST(marks_above_a_scan_outlast_a_spill),
		TEST(jit_may_chain_to_what_follows_no_call),
		TEST(scan_is_clipped),
		TEST(signal_frame_leads_to_a_lower_stack),
		TEST(byte_before_a_trampoline_is_not_in_it),
		TEST(only_the_child_of_a_clone_is_a_root),
		TEST(dead_end_is_neither_guessed_nor_handed_over),
		TEST(scratch_register_outlives_only_a_frameless_callee),
		TEST(complex_rule_asks_for_a_restart),
		TEST(spill_has_the_registers_of_its_frame),
		TEST(file_without_its_table_is_not_scanned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
