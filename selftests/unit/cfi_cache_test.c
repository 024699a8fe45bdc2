// SPDX-License-Identifier: GPL-2.0
/* The cache of tables on disk: when it is believed, and that it never does harm. */
#include "selftests/unit/names/scratch.h"

#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "tools/cfi/cfi.h"
#include "tools/cfi/compiler.h"
#include "tools/elf/cache.h"

#define NOBODY		65534
/* Files that changed more recently than this are not cached. */
#define SETTLE_USEC	50000

static GBytes *true_table, *planted_table;
static char *key, *entry;

static GBytes *table_of(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	GBytes *table = cfi_table(fd, path, NULL, NULL);

	close(fd);
	assert_non_null(table);
	return table;
}

static void assert_table(const char *path, GBytes *wanted)
{
	g_autoptr(GBytes) table = table_of(path);

	assert_true(g_bytes_equal(table, wanted));
}

static void copy(const char *from, const char *to)
{
	g_autofree char *bytes = NULL;
	size_t size;

	assert_true(g_file_get_contents(from, &bytes, &size, NULL));
	assert_true(g_file_set_contents_full(to, bytes, (gssize)size, 0, 0600, NULL));
}

static void overwrite(const char *path, off_t offset, const void *bytes, size_t size)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	assert_int_equal(pwrite(fd, bytes, size, offset), size);
	close(fd);
}

/* Leaves an entry with an empty table, so that a test can see whether it is used. */
static void store(const char *name, GBytes *table)
{
	cache_store(name, g_bytes_get_data(table, NULL), g_bytes_get_size(table), true);
}

static int set_up(void **state)
{
	struct cfi_compiler compiler;
	struct elf_file *file;
	int fd;

	if (enter_scratch(state))
		return -1;
	g_setenv("STACKPROF_CACHE", "new/cache", true);
	copy("/bin/true", "program");
	g_usleep(SETTLE_USEC);

	fd = open("program", O_RDONLY | O_CLOEXEC);
	file = elf_file_open(fd, "program", NULL);
	close(fd);
	true_table = cfi_compile(file, NULL);
	cfi_compiler_init(&compiler, file);
	planted_table = cfi_emit(&compiler);
	cfi_compiler_release(&compiler);

	while (!(key = cfi_cache_key(file, NULL)))
		g_usleep(SETTLE_USEC);
	elf_file_close(file);
	entry = g_build_filename("new/cache", key, NULL);
	store(key, planted_table);
	assert_table("program", planted_table);
	return 0;
}

static int tear_down(void **state)
{
	g_bytes_unref(true_table);
	g_bytes_unref(planted_table);
	g_free(key);
	g_free(entry);
	return leave_scratch(state);
}

static void compiled_table_is_stored(void **state)
{
	g_autoptr(GBytes) stored = NULL;

	assert_int_equal(unlink(entry), 0);
	assert_table("program", true_table);
	stored = cache_load(key, true);
	assert_true(stored && g_bytes_equal(stored, true_table));
}

static void same_build_id_does_not_share_an_entry(void **state)
{
	copy("program", "twin");
	g_usleep(SETTLE_USEC);
	assert_table("twin", true_table);
}

static void copy_in_memory_has_the_entry_of_its_original(void **state)
{
	const int original = open("program", O_RDONLY | O_CLOEXEC);
	const int fd = memfd_create("copy", MFD_CLOEXEC);
	g_autofree char *identity = cache_identity(original);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	assert_true(sendfile(fd, original, NULL, INT32_MAX) > 0);
	cache_note_copy(fd, original, "as it was before a change", 0);
	assert_table(path, true_table);
	cache_note_copy(fd, original, identity, 0);
	assert_table(path, planted_table);
	cache_forget_copy(fd);
	assert_table(path, true_table);
	close(fd);
	close(original);
}

static void rewrite_with_restored_times_is_noticed(void **state)
{
	struct stat before;

	assert_int_equal(stat("program", &before), 0);
	overwrite("program", 0, "\177", 1);
	assert_int_equal(utimensat(AT_FDCWD, "program",
				   (struct timespec[]){ before.st_atim, before.st_mtim }, 0), 0);
	g_usleep(SETTLE_USEC);
	assert_table("program", true_table);
}

static void damage_at_any_byte_is_noticed(void **state)
{
	g_autofree char *bytes = NULL;
	size_t size, i;

	assert_true(g_file_get_contents(entry, &bytes, &size, NULL));
	for (i = 0; i < size; i++) {
		overwrite(entry, (off_t)i, &(char){ (char)(bytes[i] ^ 1) }, 1);
		assert_null(cache_load(key, true));
		assert_int_equal(truncate(entry, (off_t)i), 0);
		assert_null(cache_load(key, true));
		overwrite(entry, 0, bytes, size);
	}
	assert_table("program", planted_table);
}

static void invalid_table_with_a_good_checksum_is_refused(void **state)
{
	g_autoptr(GBytes) part = g_bytes_new_from_bytes(true_table, 0, 64);

	store(key, part);
	assert_table("program", true_table);
}

static void what_others_can_write_is_not_believed(void **state)
{
	assert_int_equal(chmod("new/cache", 0770), 0);
	assert_table("program", true_table);
	assert_int_equal(chmod("new/cache", 0700), 0);
	assert_table("program", planted_table);
	assert_int_equal(chmod(entry, 0602), 0);
	assert_table("program", true_table);
}

static void what_others_own_is_not_believed(void **state)
{
	if (chown("new/cache", NOBODY, -1))
		skip();
	assert_table("program", true_table);
	assert_int_equal(chown("new/cache", geteuid(), -1), 0);
	assert_int_equal(chown(entry, NOBODY, -1), 0);
	assert_table("program", true_table);
}

static void links_are_not_followed(void **state)
{
	struct stat before, after;

	assert_int_equal(symlink("new/cache", "link"), 0);
	g_setenv("STACKPROF_CACHE", "link/", true);
	assert_table("program", true_table);

	g_setenv("STACKPROF_CACHE", "new/cache", true);
	assert_int_equal(rename(entry, "victim"), 0);
	assert_int_equal(symlink("../../victim", entry), 0);
	assert_int_equal(stat("victim", &before), 0);
	assert_table("program", true_table);
	assert_int_equal(stat("victim", &after), 0);
	assert_int_equal(after.st_size, before.st_size);
}

static void unusable_cache_only_costs_time(void **state)
{
	assert_int_equal(unlink(entry), 0);
	assert_int_equal(mkfifo(entry, 0600), 0);
	assert_table("program", true_table);
	g_setenv("STACKPROF_CACHE", "program/cache", true);
	assert_table("program", true_table);
	g_setenv("STACKPROF_CACHE", "", true);
	assert_table("program", true_table);
	assert_notice(NULL);
}

static void put_old(const char *path, off_t size)
{
	const struct timespec times[] = { { 1, 0 }, { 1, 0 } };

	put_file(path, "");
	assert_int_equal(truncate(path, size), 0);
	assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static void oldest_entries_make_room(void **state)
{
	const char *old = "new/cache/none-00000000000000000000000000000000.table";
	const size_t size = CACHE_MAX_BYTES / 8;
	g_autoptr(GBytes) large = g_bytes_new_take(g_malloc0(size), size);

	put_old(old, CACHE_MAX_BYTES - size / 2);
	put_old("new/cache/libc.so.6.table", CACHE_MAX_BYTES);
	store("none-11111111111111111111111111111111.table", large);
	assert_int_equal(access(old, F_OK), -1);
	assert_int_equal(access("new/cache/libc.so.6.table", F_OK), 0);
	assert_table("program", planted_table);
}

#define TEST(name)	cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(compiled_table_is_stored),
		TEST(same_build_id_does_not_share_an_entry),
		TEST(copy_in_memory_has_the_entry_of_its_original),
		TEST(rewrite_with_restored_times_is_noticed),
		TEST(damage_at_any_byte_is_noticed),
		TEST(invalid_table_with_a_good_checksum_is_refused),
		TEST(what_others_can_write_is_not_believed),
		TEST(what_others_own_is_not_believed),
		TEST(links_are_not_followed),
		TEST(unusable_cache_only_costs_time),
		TEST(oldest_entries_make_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
