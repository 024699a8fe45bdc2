// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tools/model/catalog.h"

#define PART(end, ...) \
	((struct stack_part){ (u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }) / 8, end })

static unsigned int lookups;

/* Every answer differs, so a name tells which lookup it came from. */
static const struct location *locate(void *context, u64 frame, bool kernel, u32 pid)
{
	static const struct binary binary = { .path = "/a", .build_id = "" };
	static struct location location;
	static char name[16];

	g_snprintf(name, sizeof(name), "lookup%u", ++lookups);
	location = (struct location){ .binary = &binary, .named = true,
				      .function = { name, "", "", 0 } };
	return &location;
}

static int set_up(void **state)
{
	lookups = 0;
	*state = catalog_new(locate, NULL);
	return 0;
}

static int tear_down(void **state)
{
	catalog_free(*state);
	return 0;
}

static const struct stack *name(void **state, u32 pid, struct stack_part kernel,
				struct stack_part user)
{
	struct sample sample = { .pid = pid, .kernel = kernel, .user = user };
	struct named_sample named;

	catalog_name(*state, &sample, &named);
	return named.stack;
}

static u64 in_file(u32 offset)
{
	return stackprof_object_frame(1, offset, 0);
}

static void test_frames_are_looked_up_once(void **state)
{
	const struct stack *first = name(state, 1, PART(0, 7), PART(0, in_file(1), in_file(2)));

	assert_ptr_equal(name(state, 2, PART(0, 7), PART(0, in_file(1), in_file(2))), first);
	assert_ptr_equal(name(state, 2, PART(0, 7), PART(0, in_file(2)))->user.frames[0],
			 first->user.frames[1]);
	assert_int_equal(lookups, 3);
}

static void test_parts_and_endings_keep_stacks_apart(void **state)
{
	const struct stack *first = name(state, 1, PART(0, 7, 8), PART(0, 9));

	assert_ptr_not_equal(name(state, 1, PART(0, 7), PART(0, 8, 9)), first);
	assert_ptr_not_equal(name(state, 1, PART(0, 7, 8), PART(STACKPROF_END_DEPTH, 9)), first);
	assert_int_equal(lookups, 4);
}

static void test_anonymous_code_is_by_process(void **state)
{
	const struct stack *first = name(state, 1, PART(0, 7), PART(0, 0x5000, in_file(1)));
	const struct stack *second = name(state, 2, PART(0, 7), PART(0, 0x5000, in_file(1)));

	assert_ptr_not_equal(first->user.frames[0], second->user.frames[0]);
	assert_ptr_equal(first->user.frames[1], second->user.frames[1]);
	assert_ptr_equal(name(state, 1, PART(0, 7), PART(0, 0x5000, in_file(1))), first);
}

static void test_module_load_leaves_earlier_names(void **state)
{
	const struct stack *before = name(state, 1, PART(0, 7), PART(0, in_file(1)));
	const struct stack *after;

	catalog_forget_kernel(*state);
	after = name(state, 1, PART(0, 7), PART(0, in_file(1)));
	assert_string_equal(before->kernel.frames[0]->location.function.name, "lookup1");
	assert_string_equal(after->kernel.frames[0]->location.function.name, "lookup3");
	assert_ptr_equal(before->user.frames[0], after->user.frames[0]);
}

static void test_dropping_stacks_keeps_frames(void **state)
{
	const struct frame *frame = name(state, 1, PART(0, 7), PART(0, 9))->user.frames[0];

	catalog_drop_stacks(*state);
	assert_int_equal(catalog_stack_bytes(*state), 0);
	assert_ptr_equal(name(state, 1, PART(0, 7), PART(0, 9))->user.frames[0], frame);
	assert_int_equal(lookups, 2);
}

static void test_verdicts(void **state)
{
	u64 guess = stackprof_frame(~0ULL << 31, STACKPROF_FRAME_GUESS);
	struct stack_part nouser = { .end = STACKPROF_END_NOUSER };
	struct stack_part absent = { .end = STACKPROF_END_ABSENT };
	struct stack_part from_later_module = { .end = 200 };

	assert_int_equal(name(state, 1, PART(0, 7), absent)->verdict, VERDICT_WHOLE);
	assert_int_equal(name(state, 1, PART(0, 7, guess), absent)->verdict, VERDICT_GUESSED);
	assert_int_equal(name(state, 1, PART(0, guess), nouser)->verdict, VERDICT_NOUSER);
	assert_int_equal(name(state, 1, PART(STACKPROF_END_DEPTH, 7), nouser)->verdict,
			 VERDICT_CUT);
	assert_int_equal(name(state, 1, absent, from_later_module)->verdict, VERDICT_CUT);
}

static void test_reset_frees_all(void **state)
{
	for (u32 i = 0; i < 50000; i++)
		assert_int_equal(name(state, i, PART(0, 7), PART(0, in_file(i)))->id, i);
	assert_true(catalog_bytes(*state) > 1 << 20);
	catalog_reset(*state);
	assert_int_equal(catalog_bytes(*state), 0);
	assert_int_equal(name(state, 1, PART(0, 7), PART(0, in_file(9)))->id, 0);
}

#define TEST(function)	cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_frames_are_looked_up_once),
		TEST(test_parts_and_endings_keep_stacks_apart),
		TEST(test_anonymous_code_is_by_process),
		TEST(test_module_load_leaves_earlier_names),
		TEST(test_dropping_stacks_keeps_frames),
		TEST(test_verdicts),
		TEST(test_reset_frees_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
