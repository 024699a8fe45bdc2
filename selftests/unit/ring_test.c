// SPDX-License-Identifier: GPL-2.0
/* The ring's fuzzer, on seeded scripts. It aborts at what is wrong. */
/* NOLINTNEXTLINE(bugprone-suspicious-include): a fuzzer has no header of its own. */
#include "selftests/fuzz/ring_fuzz.c"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SCRIPT_BYTES	6000

static void run_scripts(unsigned int count, bool scribbles)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	u8 script[SCRIPT_BYTES];

	while (count--) {
		for (size_t i = 0; i < sizeof(script); i++) {
			script[i] = g_rand_int(random);
			if (!scribbles && script[i] < FIRST_SAMPLE)
				script[i] = READ;
		}
		assert_int_equal(LLVMFuzzerTestOneInput(script, sizeof(script)), 0);
	}
}

static void samples_come_back_exactly(void **state)
{
	run_scripts(20, false);
}

static void scribbles_stay_in_the_mapping(void **state)
{
	run_scripts(20, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_come_back_exactly),
		cmocka_unit_test(scribbles_stay_in_the_mapping),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
