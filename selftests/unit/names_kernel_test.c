// SPDX-License-Identifier: GPL-2.0
/* Kernel names, from a saved kallsyms, and from a stand-in for the module. */
#include "names/scratch.h"
#include "tools/symbols/kallsyms.h"
#include "tools/symbols/symbolizer.h"

#define TEXT	0xffffffff81000000ULL
#define MODULE	0xffffffffc0000000ULL

#define CORE	"0000000000000000 A fixed_percpu_data\n"	\
		"ffffffff81000000 T _stext\n"			\
		"ffffffff81000000 T startup_64\n"		\
		"ffffffff81000000 T _text\n"			\
		"ffffffff81000100 T __x64_sys_getpid\n"		\
		"ffffffff81000100 t getpid\n"			\
		"ffffffff81000200 W weak_default\n"		\
		"ffffffff81000300 T _etext\n"			\
		"ffffffff81000400 D some_data\n"		\
		"ffffffff82000000 T start_kernel\n"		\
		"ffffffff82000100 T _einittext\n"
#define FIRST	"ffffffffc0000100 t first_late\t[first]\n"	\
		"ffffffffc0000000 t init_module\t[first]\n"	\
		"ffffffffc0000000 t first_work\t[first]\n"	\
		"ffffffffc0001000 d first_data\t[first]\n"
#define SECOND	"ffffffffc0000000 t second_work\t[second]\n"

/* The kernel that the stand-in knows. */
static const struct {
	u64 start;
	u64 size;
	const char *name;
	const char *module;
} running[] = {
	{ TEXT, 0x100, "startup_64", "" },
	{ TEXT + 0x100, 0x1234, "bpf_prog_alloc", "" },
	{ TEXT + 0x1334, 0x100, "__pi_clear_page", "" },
	{ MODULE, 0x100, "first_work", "first" },
	{ MODULE + 0x100, 0x100, "", "first" },
	{ MODULE + 0x2000, 0x100, "bpf_prog_0123456789abcdef_count", "" },
};

static void find_symbol(void *context, struct stackprof_symbol *symbol)
{
	for (size_t i = 0; i < ARRAY_SIZE(running); i++) {
		if (symbol->address - running[i].start >= running[i].size)
			continue;
		symbol->start = running[i].start;
		symbol->module_start = *running[i].module ? MODULE : 0;
		symbol->module_size = *running[i].module ? 0x200 : 0;
		g_strlcpy(symbol->name, running[i].name, sizeof(symbol->name));
		g_strlcpy(symbol->module, running[i].module, sizeof(symbol->module));
	}
}

static struct symbolizer *start(const char *symbols, bool live)
{
	put_file("kallsyms", symbols);
	return symbolizer_new(&(struct symbolizer_options){
		.kallsyms = "kallsyms", .find_symbol = live ? find_symbol : NULL
	});
}

static const struct location *locate(struct symbolizer *symbolizer, u64 address)
{
	return symbolizer_kernel(symbolizer, stackprof_frame(address, STACKPROF_FRAME_EXACT));
}

#define assert_name(symbolizer, address, expected) \
	assert_string_equal(locate(symbolizer, address)->function.name, expected)

static void core_functions_are_named_up_to_the_end_of_text(void **state)
{
	struct symbolizer *symbolizer = start(CORE, false);
	const struct location *location = symbolizer_kernel(symbolizer, TEXT + 0x200);

	assert_string_equal(location->function.name, "__x64_sys_getpid");
	assert_int_equal(location->address, TEXT + 0x200);
	assert_int_equal(location->function_start, TEXT + 0x100);
	assert_int_equal(location->binary->text_start, TEXT);
	assert_int_equal(location->binary->text_end, TEXT + 0x300);
	assert_name(symbolizer, TEXT, "startup_64");
	assert_name(symbolizer, TEXT + 0x2ff, "weak_default");
	assert_name(symbolizer, TEXT + 0x1000000, "start_kernel");
	assert_false(locate(symbolizer, TEXT - 1)->named);
	assert_false(locate(symbolizer, TEXT + 0x300)->named);
	assert_false(locate(symbolizer, TEXT + 0x400)->named);
	assert_false(locate(symbolizer, TEXT + 0x1000100)->named);
	assert_notice(NULL);
	symbolizer_free(symbolizer);
}

static void a_saved_file_may_be_from_a_32_bit_kernel_and_have_crlf(void **state)
{
	struct symbolizer *symbolizer =
		start("8C001000 T one\r\n\r\nnonsense\r\nc0000000 t two\t[mod]\r\n", false);

	assert_name(symbolizer, 0x8c001002, "one");
	assert_name(symbolizer, 0xc0000002, "two");
	assert_string_equal(locate(symbolizer, 0xc0000002)->binary->path, "[mod]");
	assert_int_equal(locate(symbolizer, 0xc0000002)->binary->word, 4);
	symbolizer_free(symbolizer);
}

static void a_saved_module_has_names_only_in_its_own_range(void **state)
{
	struct symbolizer *symbolizer = start(CORE FIRST, false);

	symbolizer_module_event(symbolizer, "first", MODULE, 0x1000);
	assert_name(symbolizer, MODULE + 4, "first_work");
	assert_name(symbolizer, MODULE + 0xfff, "first_late");
	assert_string_equal(locate(symbolizer, MODULE)->binary->path, "[first]");

	symbolizer_module_event(symbolizer, "brief", MODULE - 0x1000, 0x2000);
	assert_name(symbolizer, MODULE + 0x24, "brief+0x1024");
	assert_false(locate(symbolizer, MODULE + 0x24)->named);
	symbolizer_free(symbolizer);
}

/* kallsyms may be masked, as in a container. */
static void the_module_names_the_running_kernel_and_shows_its_bounds(void **state)
{
	struct symbolizer *symbolizer = start("", true);
	const struct location *location = locate(symbolizer, TEXT + 0x777);

	assert_string_equal(location->function.name, "bpf_prog_alloc");
	assert_int_equal(location->function_start, TEXT + 0x100);
	assert_int_equal(location->validity.from, 0);
	assert_string_equal(location->binary->path, "[kernel.kallsyms]");
	assert_int_equal(location->binary->text_start, TEXT);
	assert_int_equal(location->binary->text_end, TEXT + 0x1434);
	assert_name(symbolizer, TEXT + 0x1400, "clear_page");

	assert_name(symbolizer, MODULE + 4, "first_work");
	assert_string_equal(locate(symbolizer, MODULE)->binary->path, "[first]");
	assert_name(symbolizer, MODULE + 0x124, "first+0x124");
	assert_notice(NULL);
	symbolizer_free(symbolizer);
}

static void generated_code_has_names_and_a_program_must_be_confirmed(void **state)
{
	struct symbolizer *symbolizer =
		start(CORE "ffffffffc0003000 t ftrace_trampoline\t[__builtin__ftrace]\n"
		      "ffffffffc0009000 t other\t[other]\n", true);

	assert_name(symbolizer, MODULE + 0x2010, "bpf_prog_0123456789abcdef_count");
	assert_string_equal(locate(symbolizer, MODULE + 0x2010)->binary->path, "[bpf]");
	assert_true(locate(symbolizer, MODULE + 0x2010)->validity.from == UINT64_MAX);
	assert_name(symbolizer, MODULE + 0x3010, "ftrace_trampoline");
	assert_false(locate(symbolizer, MODULE + 0x4000)->named);
	/* It is there now, but the module says that it was not when the sample was taken. */
	assert_false(locate(symbolizer, MODULE + 0x9000)->named);
	symbolizer_free(symbolizer);
}

static void check_hidden_addresses(bool live)
{
	struct symbolizer *symbolizer = start("0000000000000000 T _stext\n"
					      "0000000000000000 t work\t[first]\n", live);
	const struct location *location;

	assert_notice(NULL);
	assert_name(symbolizer, TEXT + 5, "[unknown]");
	location = locate(symbolizer, MODULE + 5);
	assert_string_equal(location->function.name, "[unknown]");
	assert_int_equal(location->address | location->function_start, 0);
	assert_int_equal(location->binary->text_start, 0);
	assert_notice("kptr_restrict");
	symbolizer_free(symbolizer);
}

static void hidden_addresses_stay_hidden(void **state)
{
	check_hidden_addresses(false);
}

static void the_module_is_not_asked_for_hidden_addresses(void **state)
{
	check_hidden_addresses(true);
}

static void a_missing_file_is_reported_once(void **state)
{
	struct symbolizer *symbolizer =
		symbolizer_new(&(struct symbolizer_options){ .kallsyms = "absent" });

	assert_name(symbolizer, TEXT, "[unknown]");
	symbolizer_module_event(symbolizer, "first", MODULE, 0x1000);
	assert_name(symbolizer, MODULE + 1, "first+0x1");
	assert_notice("absent");
	symbolizer_free(symbolizer);
}

static void lines_in_any_order_name_the_nearest_function_below(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int round, i;

	for (round = 0; round < 200; round++) {
		GString *text = g_string_new(NULL);
		struct kallsyms *kallsyms;
		char types[64] = {};
		int nearest = -1;

		for (i = 0; i < 20; i++) {
			int slot = g_rand_int_range(random, 0, sizeof(types));

			if (types[slot])
				continue;
			types[slot] = "tTdR"[g_rand_int_range(random, 0, 4)];
			g_string_append_printf(text, "%llx %c f%d\n", TEXT + slot, types[slot],
					       slot);
		}
		kallsyms = kallsyms_parse(g_string_free(text, FALSE));
		for (i = 0; i < sizeof(types); i++) {
			const struct symbol *symbol = symtab_find(kallsyms->core, TEXT + i);

			if (types[i])
				nearest = g_ascii_tolower(types[i]) == 't' ? i : -1;
			assert_int_equal(symbol ? g_ascii_strtoll(symbol->name + 1, NULL, 10) : -1,
					 nearest);
		}
		kallsyms_free(kallsyms);
	}
}

static void damaged_text_gives_only_names_that_are_in_it(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	static const char whole[] = CORE FIRST SECOND;
	int round, i;

	for (round = 0; round < 3000; round++) {
		size_t count, size = g_rand_int_range(random, 1, sizeof(whole));
		g_autofree char *text = g_strndup(whole, size);
		const struct symbol *symbols;
		struct kallsyms *kallsyms;

		for (i = 0; i < 5; i++)
			text[g_rand_int(random) % size] = " \t\n[]0fT\xff"[g_rand_int(random) % 9];
		kallsyms = kallsyms_parse(g_strdup(text));
		symbols = symtab_symbols(kallsyms->core, &count);
		for (i = 0; i < count; i++)
			assert_true(*symbols[i].name && strstr(text, symbols[i].name));
		kallsyms_free(kallsyms);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(core_functions_are_named_up_to_the_end_of_text),
		scratch_test(a_saved_file_may_be_from_a_32_bit_kernel_and_have_crlf),
		scratch_test(a_saved_module_has_names_only_in_its_own_range),
		scratch_test(the_module_names_the_running_kernel_and_shows_its_bounds),
		scratch_test(generated_code_has_names_and_a_program_must_be_confirmed),
		scratch_test(hidden_addresses_stay_hidden),
		scratch_test(the_module_is_not_asked_for_hidden_addresses),
		scratch_test(a_missing_file_is_reported_once),
		cmocka_unit_test(lines_in_any_order_name_the_nearest_function_below),
		cmocka_unit_test(damaged_text_gives_only_names_that_are_in_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
