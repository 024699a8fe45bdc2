// SPDX-License-Identifier: GPL-2.0
/* The user walker on the architectures that have a link register. */
#include "selftests/unit/unwind/scene.h"

#define LINK_GUESS	(STACKPROF_BY_LINK | STACKPROF_FRAME_GUESS)

enum { NO_CFI, START, LEAF_FUNCTION, FRAMED, SPECIAL, NR_FUNCTIONS };
enum { X29 = 29, X30, ARM64_SP };
enum { R11 = 11, R14 = 14, R15, F0 };
enum { PR = 17 };

static void put_calls(const char *call, size_t size)
{
	size_t i;

	for (i = 0; i < NR_FUNCTIONS; i++)
		memcpy(&world.code[IN(i) - CODE - size], call, size);
}

static int set_up_arm64(void **state)
{
	static const struct stackprof_rule rules[] = {
		[START] = { .kind = STACKPROF_RULE_ROOT },
		[LEAF_FUNCTION] = RULE(ARM64_SP, 0),
		[FRAMED] = RULE(ARM64_SP, 32, SAVES_BOTH(-24, -32)),
		[SPECIAL] = { .kind = STACKPROF_RULE_SIGNAL, .flags = STACKPROF_RULE_PLANTED },
	};

	set_scene(&sp_abi_arm64, rules, ARRAY_SIZE(rules));
	put_calls("\x00\x00\x3f\xd6", 4);	/* blr x0 */
	return 0;
}

static void link_counts_only_where_the_rule_says(void **state)
{
	set_reg(X29, STACK);
	set_reg(X30, IN(FRAMED));
	put(8, IN(START));
	for (int forced = 0; forced <= 1; forced++) {
		const unsigned int method = forced ? STACKPROF_BY_CHAIN : TABLE;

		world.walk.unwinder = forced ? STACKPROF_UNWINDER_CHAIN : STACKPROF_UNWINDER_AUTO;
		assert_walk(ROOT, { IN(LEAF_FUNCTION), LEAF }, { IN(FRAMED), STACKPROF_BY_LINK },
			    { IN(START), method });
		assert_walk(ROOT, { IN(FRAMED), LEAF }, { IN(START), method });
	}
}

static void link_is_used_once(void **state)
{
	world.walk.unwinder = STACKPROF_UNWINDER_TABLE;
	set_reg(X30, IN(LEAF_FUNCTION));
	assert_walk(NO_RULE, { IN(LEAF_FUNCTION), LEAF }, { IN(LEAF_FUNCTION), STACKPROF_BY_LINK });
}

static void chain_ends_where_link_and_fp_are_zero(void **state)
{
	set_reg(X29, STACK);
	assert_walk(ROOT, { IN(FRAMED), LEAF });
	put(0, STACK + 64);
	assert_walk(NO_MAPPING, { IN(FRAMED), LEAF });
}

static void signatures_are_stripped(void **state)
{
	world.walk.pc_mask = BIT_ULL(48) - 1;
	set_reg(X30, IN(FRAMED) | 0x12ULL << 48);
	put(8, IN(FRAMED) | 0x34ULL << 48);
	put(40, IN(START) | 0x56ULL << 48);
	assert_walk(ROOT, { IN(LEAF_FUNCTION), LEAF }, { IN(FRAMED), STACKPROF_BY_LINK },
		    { IN(FRAMED), TABLE }, { IN(START), TABLE });
}

/* Our compiler makes no such rule, but a table may come from anywhere. */
static void slot_without_a_register_is_ignored(void **state)
{
	static const struct stackprof_rule rules[] = {
		[FRAMED] = RULE(ARM64_SP, 32, .saved = { -24, 0, -16 },
				.where[STACKPROF_SLOT_RA] = STACKPROF_WHERE_CFA,
				.where[STACKPROF_SLOT_AUX] = STACKPROF_WHERE_CFA),
	};

	set_scene(&sp_abi_arm64, rules, ARRAY_SIZE(rules));
	world.walk.can_spill = true;
	put(8, BARE_CODE + 0x40);
	assert_walk(NO_TABLE, { IN(FRAMED), LEAF }, { BARE_CODE + 0x40, TABLE });
	assert_int_equal(result.spill_reason, SP_SPILL_REASON_HERE);
}

static void signal_frame_brings_back_the_link(void **state)
{
	set_reg(X30, IN(SPECIAL));
	put(X30 * 8UL, IN(START));
	put(ARM64_SP * 8UL, STACK + 0x2000);
	put(32 * 8UL, IN(LEAF_FUNCTION));
	assert_walk(ROOT, { IN(LEAF_FUNCTION), LEAF },
		    { IN(SPECIAL), STACKPROF_BY_LINK | STACKPROF_FRAME_EXACT },
		    { IN(LEAF_FUNCTION), TABLE | STACKPROF_FRAME_EXACT },
		    { IN(START), STACKPROF_BY_LINK });
}

static void record_locates_the_frame_after_a_chain_step(void **state)
{
	set_reg(X29, STACK + 0x10);
	put(0x10, STACK + 0x100);
	put(0x18, IN(FRAMED));
	put(0x108, IN(START));
	assert_walk(ROOT, { IN(NO_CFI), LEAF }, { IN(FRAMED), CHAIN_GUESS },
		    { IN(START), CHAIN_GUESS });
}

static int set_up_s390x(void **state)
{
	static const struct stackprof_rule rules[] = {
		[START] = { .kind = STACKPROF_RULE_ROOT },
		[LEAF_FUNCTION] = RULE(R15, 160),
		[FRAMED] = RULE(R15, 320, SAVES_BOTH(-48, -72)),
		[SPECIAL] = {
			.kind = STACKPROF_RULE_CFA, .cfa_reg = R15, .cfa_offset = 160,
			.where = { STACKPROF_WHERE_REG }, .saved = { F0 },
		},
	};

	set_scene(&sp_abi_s390x, rules, ARRAY_SIZE(rules));
	put_calls("\x0d\xe1", 2);	/* basr %r14, %r1 */
	put(160 + 112, IN(FRAMED));
	put(320 + 112, IN(START));
	return 0;
}

static void link_may_be_parked_in_an_fpr(void **state)
{
	world.walk.can_spill = true;
	set_reg(R14, IN(START));
	assert_walk(NO_RULE, { IN(SPECIAL), LEAF });
	set_reg(F0, IN(FRAMED));
	assert_walk(ROOT, { IN(SPECIAL), LEAF }, { IN(FRAMED), TABLE }, { IN(FRAMED), TABLE },
		    { IN(START), TABLE });
}

static void back_chain_is_followed(void **state)
{
	put(0, STACK + 160);
	assert_walk(ROOT, { IN(NO_CFI), LEAF }, { IN(FRAMED), CHAIN_GUESS }, { IN(START), TABLE });
}

static void superh_scans_and_does_not_repeat_a_saved_link(void **state)
{
	const u64 first = BARE_CODE + 0x40, second = BARE_CODE + 0x140, third = BARE_CODE + 0x240;

	set_scene(&sp_abi_sh, NULL, 0);
	put_calls("\x0b\x41\x09\x00", 4);	/* jsr @r1; nop */
	set_reg(PR, second);
	put(4, second);
	put(8, third + 2);
	put(12, third);
	assert_walk(NO_TABLE, { first, LEAF }, { second, LINK_GUESS }, { third, SCAN_GUESS });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(link_counts_only_where_the_rule_says, set_up_arm64),
		cmocka_unit_test_setup(link_is_used_once, set_up_arm64),
		cmocka_unit_test_setup(chain_ends_where_link_and_fp_are_zero, set_up_arm64),
		cmocka_unit_test_setup(signatures_are_stripped, set_up_arm64),
		cmocka_unit_test(slot_without_a_register_is_ignored),
		cmocka_unit_test_setup(signal_frame_brings_back_the_link, set_up_arm64),
		cmocka_unit_test_setup(record_locates_the_frame_after_a_chain_step, set_up_arm64),
		cmocka_unit_test_setup(link_may_be_parked_in_an_fpr, set_up_s390x),
		cmocka_unit_test_setup(back_chain_is_followed, set_up_s390x),
		cmocka_unit_test(superh_scans_and_does_not_repeat_a_saved_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
