// SPDX-License-Identifier: GPL-2.0
/* Spills that wait for a table take little memory, and come back as they were. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tools/session/backlog.h"

#define NR_CHUNKS	200
#define NR_THREADS	4
#define STACK_BYTES	(200U << 10)
#define CHANGED_BYTES	2048

static void scribble(GRand *random, u8 *bytes, size_t size)
{
	while (size--)
		bytes[size] = g_rand_int(random);
}

/* The stacks are noise, so only what they share with earlier chunks can be saved. */
static void deep_stacks_pack_to_a_small_part(void **state)
{
	static u8 stacks[NR_THREADS][STACK_BYTES];
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct backlog *backlog = backlog_new();
	struct chunk chunks[NR_CHUNKS];
	u8 *originals[NR_CHUNKS];
	size_t i, total = 0;

	scribble(random, (u8 *)stacks, sizeof(stacks));
	for (i = 0; i < NR_CHUNKS; i++) {
		scribble(random, stacks[i % NR_THREADS], CHANGED_BYTES);
		originals[i] = g_memdup2(stacks[i % NR_THREADS], STACK_BYTES);
		chunks[i] = (struct chunk){
			.size = STACK_BYTES,
			.data = g_memdup2(originals[i], STACK_BYTES),
		};
		/* Those that are left alone may come in between. */
		if (i != NR_CHUNKS / 2)
			backlog_pack(backlog, &chunks[i]);
		total += chunks[i].size;
	}
	assert_in_range(total, 1, NR_CHUNKS * STACK_BYTES / 20);

	for (i = 0; i < NR_CHUNKS; i++) {
		backlog_unpack(backlog, &chunks[i]);
		assert_int_equal(chunks[i].size, STACK_BYTES);
		assert_true(!memcmp(chunks[i].data, originals[i], STACK_BYTES));
		g_free(chunks[i].data);
		g_free(originals[i]);
	}
	backlog_free(backlog);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(deep_stacks_pack_to_a_small_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
