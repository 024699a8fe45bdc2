// SPDX-License-Identifier: GPL-2.0
/* Files that are gone, rewritten, damaged or too many; and the parts that all names go through. */
#include <sys/mman.h>

#include "names/scratch.h"
#include "tools/base/lru.h"
#include "tools/elf/elf.h"
#include "tools/symbols/demangle.h"
#include "tools/symbols/symbolizer.h"
#include "tools/symbols/symtab.h"

/* Every object is a file in memory with the bytes of names/sample.c, built. */
struct objects {
	char *bytes;
	size_t size;
	int fd;
	u32 code_offset;
	unsigned int nr_opened;
	struct symbolizer *symbolizer;
};

static int open_object(void *context, struct stackprof_object *object)
{
	struct objects *objects = context;

	objects->nr_opened++;
	g_strlcpy(object->path, "/opt/app (deleted)", sizeof(object->path));
	return objects->fd < 0 ? -1 : dup(objects->fd);
}

static int start(void **state)
{
	g_autofree char *path = g_strconcat(g_getenv("STACKPROF_BIN"), "/../names-sample", NULL);
	struct objects *objects = g_new0(struct objects, 1);
	struct symbolizer_options options = { .open_object = open_object, .context = objects };
	struct elf_file *file;
	u64 offset;

	assert_true(g_file_get_contents(path, &objects->bytes, &objects->size, NULL));
	objects->fd = memfd_create("sample", MFD_CLOEXEC);
	assert_int_equal(write(objects->fd, objects->bytes, objects->size), objects->size);
	file = elf_file_open(objects->fd, path, NULL);
	assert_true(elf_file_offset(file, file->header.e_entry, &offset));
	elf_file_close(file);
	objects->code_offset = offset;
	objects->symbolizer = symbolizer_new(&options);
	*state = objects;
	return 0;
}

static int stop(void **state)
{
	struct objects *objects = *state;

	symbolizer_free(objects->symbolizer);
	if (objects->fd >= 0)
		close(objects->fd);
	g_free(objects->bytes);
	g_free(objects);
	return 0;
}

static const struct location *locate(struct objects *objects, u32 id, u32 offset)
{
	return symbolizer_user(objects->symbolizer,
			       stackprof_object_frame(id, offset, STACKPROF_FRAME_EXACT), 0);
}

static int lowest_free_descriptor(void)
{
	int fd = open("/", O_PATH | O_CLOEXEC);

	close(fd);
	return fd;
}

static void a_file_is_read_once_and_may_then_change(void **state)
{
	struct objects *objects = *state;
	const struct location *location = locate(objects, 1, objects->code_offset);

	assert_string_equal(location->binary->path, "/opt/app");
	assert_string_equal(location->binary->build_id, "0123456789abcdef");
	assert_int_equal(location->address - location->binary->text_start,
			 objects->code_offset - location->binary->text_offset);
	assert_int_equal(ftruncate(objects->fd, 0), 0);
	location = locate(objects, 1, objects->code_offset + 1);
	assert_string_equal(location->function.name, "exported");
	assert_true(g_str_has_suffix(location->function.file, "sample.c"));
	assert_int_equal(objects->nr_opened, 1);
	assert_string_equal(locate(objects, 2, 0x1234)->function.name, "app+0x1234");
}

static void many_files_hold_no_descriptors_and_evict_the_unused(void **state)
{
	int first_free = lowest_free_descriptor();
	struct objects *objects = *state;
	u32 id;

	for (id = 2; id < 1200; id++) {
		assert_true(locate(objects, id, objects->code_offset)->named);
		assert_true(locate(objects, 1, objects->code_offset)->named);
	}
	assert_int_equal(lowest_free_descriptor(), first_free);
	close(objects->fd);
	objects->fd = -1;
	assert_true(locate(objects, 1, objects->code_offset)->named);
	assert_false(locate(objects, 2, objects->code_offset)->named);
}

static void damaged_files_are_harmless(void **state)
{
	u32 id, i, rounds = g_getenv("STACKPROF_SLOW") ? 20000 : 1000;
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	struct objects *objects = *state;
	u32 nr_named = 0;

	for (id = 1; id <= rounds; id++) {
		g_autofree u8 *bytes = g_memdup2(objects->bytes, objects->size);

		for (i = 0; i < 30; i++)
			bytes[g_rand_int(random) % objects->size] =
				g_rand_boolean(random) ? 0xff : g_rand_int(random);
		assert_int_equal(pwrite(objects->fd, bytes, objects->size, 0), objects->size);
		for (i = 0; i < 64; i++) {
			const struct location *location =
				locate(objects, id, objects->code_offset - 48 + i);

			assert_true(*location->function.name && location->function.file);
			nr_named += location->named;
		}
	}
	assert_true(nr_named > rounds);
}

static void the_innermost_symbol_is_found(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	int round, address, i;

	for (round = 0; round < 500; round++) {
		struct symtab *table = symtab_new();
		u64 sizes[100] = {};

		for (i = 0; i < 25; i++) {
			struct symbol symbol = { .name = "f" };

			symbol.start = g_rand_int_range(random, 0, ARRAY_SIZE(sizes));
			symbol.size = g_rand_int_range(random, 1, 30);
			sizes[symbol.start] = MAX(sizes[symbol.start], symbol.size);
			symtab_add(table, &symbol);
			if (i == 10)
				symtab_finish(table);
		}
		symtab_finish(table);
		for (address = 0; address < ARRAY_SIZE(sizes); address++) {
			const struct symbol *found = symtab_find(table, address);

			for (i = address; i >= 0 && address - i >= sizes[i]; i--)
				;
			assert_int_equal(found ? (s64)found->start : -1, i);
		}
		symtab_free(table);
	}
}

static void heavy_values_are_evicted_by_weight(void **state)
{
	struct lru *lru = lru_new(1000, 100, g_free);
	u32 key;

	for (key = 0; key < 60; key++)
		lru_put(lru, key, g_strdup(""), 2);
	assert_null(lru_get(lru, 9));
	assert_non_null(lru_get(lru, 10));
	lru_put(lru, key, g_strdup(""), 5000);
	assert_non_null(lru_get(lru, key));
	assert_non_null(lru_get(lru, 10));
	assert_null(lru_get(lru, 11));
	lru_free(lru);
}

static void names_are_demangled(void **state)
{
	static const char *const cases[][2] = {
		{ "_ZNSt6vectorIiSaIiEE9push_backERKi",
		  "std::vector<int, std::allocator<int> >::push_back" },
		{ "_Znwm@plt", "operator new@plt" },
		{ "_ZN2ns4workEi.cold", "ns::work" },
		{ "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.123",
		  "core::ptr::drop_in_place<u8>" },
		{ "_RNvNtCs1234_4demo6shapes4area", "demo::shapes::area" },
		{ "_Zebra", NULL }, { "_Run", NULL }, { "i", NULL }, { "", NULL },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		g_autofree char *name = demangle(cases[i][0]);

		assert_string_equal(name ?: "-", cases[i][1] ?: "-");
	}
}

/* Each argument is a pair of the one before: a terabyte, written out. */
static void a_name_that_explodes_is_left_mangled(void **state)
{
	g_autoptr(GString) name = g_string_new("_Z1fI1pIiiE");
	const char *digit;

	for (digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++) {
		g_autofree char *whole = g_strconcat(name->str, "Evv", NULL);
		g_autofree char *text = demangle(whole);

		if (*digit == '2')
			assert_string_equal(text, "f<p<int, int>, p<p<int, int>, p<int, int> > >");
		if (*digit >= 'F')
			assert_null(text);
		g_string_append_printf(name, "S0_IS%c_S%c_E", *digit, *digit);
	}
}

#define file_test(test)	cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		file_test(a_file_is_read_once_and_may_then_change),
		file_test(many_files_hold_no_descriptors_and_evict_the_unused),
		file_test(damaged_files_are_harmless),
		cmocka_unit_test(the_innermost_symbol_is_found),
		cmocka_unit_test(heavy_values_are_evicted_by_weight),
		cmocka_unit_test(names_are_demangled),
		cmocka_unit_test(a_name_that_explodes_is_left_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
