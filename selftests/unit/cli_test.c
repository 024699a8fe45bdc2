// SPDX-License-Identifier: GPL-2.0
/* The parsers of option values, and printable text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "tools/base/cli.h"
#include "tools/base/suggest.h"
#include "tools/base/text.h"

/* Last, since it makes fail() a macro. */
#include <cmocka.h>

static void test_numbers(void **state)
{
	static const char *const bad[] = { "", "0", "1000", "-1", "1x", "1 2", "0x10", "1.5",
					   "18446744073709551617" };
	u64 number = 0;

	assert_true(parse_number(" 099\r\n", 1, 999, &number, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(parse_number(bad[i], 1, 999, &number, NULL));
	assert_int_equal(number, 99);
}

static void test_durations(void **state)
{
	static const struct {
		const char *text;
		u64 nanoseconds;
	} good[] = {
		{ "2", 2 * NSEC_PER_SEC }, { ".5", NSEC_PER_SEC / 2 }, { " 7 MS ", 7000000 },
		{ "3us", 3000 }, { "1.5m", 90 * NSEC_PER_SEC }, { "1h", 3600 * NSEC_PER_SEC },
		{ "864000.123456", 864000123456000ULL }, { "10sec", 10 * NSEC_PER_SEC },
		{ "1h 30min", 5400 * NSEC_PER_SEC }, { "1m30s", 90 * NSEC_PER_SEC },
		{ "2 days", 172800 * NSEC_PER_SEC },
	};
	static const char *const bad[] = { "", ".", "s", "-1", "1e3", "inf", "nan", "0x1", "1,5",
					   "1.2.3", "5 parsecs", "99999999999", "1m30", "1 2",
					   "1s-1s" };
	u64 value = 0;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_true(parse_duration(good[i].text, &value, NULL));
		assert_int_equal(value, good[i].nanoseconds);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(parse_duration(bad[i], &value, NULL));
}

static void test_lists(void **state)
{
	static const char *const bad[] = { "", ",", "-1", "3-1", "1-", "a", "0-4000000000" };
	g_autoptr(GArray) list = NULL;
	struct cli_option option = { .argument = "LIST", .value = &list };

	assert_true(cli_list(&option, "1, 4-6", NULL));
	assert_true(cli_list(&option, "9 11\n12\n", NULL));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(cli_list(&option, bad[i], NULL));
	assert_int_equal(list->len, 7);
	assert_memory_equal(list->data, ((u32[]){ 1, 4, 5, 6, 9, 11, 12 }), 7 * sizeof(u32));
}

static void test_printable(void **state)
{
	/* ESC, a newline, CSI, a line separator, a change of direction, half a character. */
	const char *raw = "é\033\n\302\233\342\200\250\342\200\256日\346\227";
	g_autofree char *text = text_printable(raw);

	assert_string_equal(text, "é\\x1b\\x0a\\x9b\\u2028\\u202e日\357\277\275\357\277\275");
	assert_int_equal(text_fit("a日e\314\201x", 2), 1);
	assert_int_equal(text_fit("a日e\314\201x", 4), 7);
}

static const char *closest(const char *typed)
{
	static const char *const words[] = { "format", "frames", "function", "all", "pid", "tid" };
	struct suggestion suggestion = { typed };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		suggestion_offer(&suggestion, words[i]);
	return suggestion.best ?: "nothing";
}

static void test_suggestions(void **state)
{
	static const char *const pairs[][2] = {
		{ "fromat", "format" }, { "FRAME", "frames" }, { "funtcoin", "function" },
		{ "all-cpus", "all" }, { "pdi", "pid" }, { "tids", "tid" }, { "bogus", "nothing" },
		{ "", "nothing" }, { "f", "nothing" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		assert_string_equal(closest(pairs[i][0]), pairs[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_numbers),
		cmocka_unit_test(test_durations),
		cmocka_unit_test(test_lists),
		cmocka_unit_test(test_printable),
		cmocka_unit_test(test_suggestions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
