// SPDX-License-Identifier: GPL-2.0
/* perf-PID.map and jit-PID.dump: their contents and lives. The test itself plays the JIT. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "names/scratch.h"
#include "tools/base/clock.h"
#include "tools/model/catalog.h"
#include "tools/symbols/perfmap.h"
#include "tools/symbols/symbolizer.h"

#define SPACE	200
#define NOBODY	65534

static struct symbolizer *symbolizer;
static char *map_path;

static int start(void **state)
{
	symbolizer = symbolizer_new(&(struct symbolizer_options){ .live = true });
	map_path = g_strdup_printf("/tmp/perf-%d.map", getpid());
	unlink(map_path);
	return enter_scratch(state);
}

static int stop(void **state)
{
	symbolizer_free(symbolizer);
	unlink(map_path);
	g_free(map_path);
	return leave_scratch(state);
}

static const char *name_in(pid_t pid, u64 address)
{
	u64 frame = stackprof_frame(address, STACKPROF_FRAME_EXACT);

	symbolizer_jit_changed(symbolizer);
	return symbolizer_user(symbolizer, frame, pid)->function.name;
}

#define assert_name(address, expected)	assert_string_equal(name_in(getpid(), address), expected)

static void append(const char *text)
{
	FILE *file = fopen(map_path, "ae");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static void lines_are_read_as_runtimes_write_them(void **state)
{
	append("\357\273\2771000 10 LazyCompile:*main file.js:1\r\n"
	       "\n  0X00002000\t0x1A \t Lcom/Foo;::bar \r\n"
	       "3000 10 _ZN3jit4stubEv\n"
	       "1000 0 empty\n1000 10\n-1000 10 signed\nffffffffffffffff 2000 wraps\n"
	       "1000 100000000000000000 huge\n1000 10x trailing\n");
	assert_name(0x100f, "LazyCompile:*main file.js:1");
	assert_name(0x1010, "[jit]");
	assert_name(0x2019, "Lcom/Foo;::bar");
	assert_name(0x3000, "jit::stub");
	assert_true(symbolizer_user(symbolizer, 0x1010, getpid())->named);
	assert_int_equal(symbolizer_user(symbolizer, 0x1010, getpid())->binary->kind, BINARY_JIT);
}

static void a_map_may_come_late_and_grow(void **state)
{
	assert_name(0x1000, "[jit]");
	assert_false(symbolizer_jit_changed(symbolizer));
	append("1000 30 old\n1010 10 ne");
	assert_true(symbolizer_jit_changed(symbolizer));
	assert_false(symbolizer_jit_changed(symbolizer));
	assert_name(0x1010, "ne");
	append("w\n");
	assert_true(symbolizer_jit_changed(symbolizer));
	assert_name(0x1010, "new");
	unlink(map_path);
	assert_name(0x1020, "old");
}

static void a_rewritten_map_replaces_the_old(void **state)
{
	append("1000 10 old\n");
	assert_name(0x1000, "old");
	assert_int_equal(truncate(map_path, 0), 0);
	append("2000 10 new\n3000 10 and longer\n");
	assert_name(0x1000, "[jit]");
	assert_name(0x2000, "new");
}

/* Names a sample at 0x1000 as a recorder does: some time after it was taken. */
static const struct frame *name_sample(struct catalog *catalog, pid_t pid, u64 taken_at)
{
	const u64 frame = stackprof_frame(0x1000, STACKPROF_FRAME_EXACT);
	const struct sample sample = { .taken_at = taken_at, .pid = pid, .user = { &frame, 1 } };
	struct named_sample named;

	if (symbolizer_jit_changed(symbolizer))
		catalog_refresh_jit(catalog);
	catalog_name(catalog, &sample, &named);
	return named.stack->user.frames[0];
}

#define assert_frame(named, text, guess) do {						\
	const struct frame *checked = named;						\
											\
	assert_string_equal(checked->location.function.name, text);			\
	assert_int_equal(!!(checked->flags & STACKPROF_FRAME_GUESS), guess);		\
} while (0)

static void code_named_anew_does_not_rename_earlier_samples(void **state)
{
	struct catalog *catalog = catalog_new(locate_by_symbolizer, symbolizer);
	const struct frame *first;
	u64 before;

	append("1000 10 old\n");
	first = name_sample(catalog, getpid(), monotonic_now());
	before = monotonic_now();
	g_usleep(20000);
	append("1000 10 new\n");
	assert_frame(name_sample(catalog, getpid(), before), "new", true);
	assert_frame(name_sample(catalog, getpid(), monotonic_now()), "new", false);
	assert_frame(first, "old", false);
	catalog_free(catalog);
}

static void a_late_name_is_a_guess_if_other_code_was_there(void **state)
{
	for (int replaced = 0; replaced <= 1; replaced++) {
		struct catalog *catalog = catalog_new(locate_by_symbolizer, symbolizer);
		const struct frame *early = name_sample(catalog, getpid(), monotonic_now());

		g_usleep(20000);
		append(replaced ? "1000 10 old\n1000 10 new\n" : "1000 10 new\n");
		symbolizer_jit_changed(symbolizer);
		catalog_refresh_jit(catalog);
		assert_frame(early, "new", replaced);
		assert_frame(name_sample(catalog, getpid(), monotonic_now()), "new", false);
		catalog_free(catalog);
		stop(state);
		start(state);
	}
}

static void a_map_from_an_earlier_process_is_ignored(void **state)
{
	const struct timespec long_ago[2] = { { 1000000, 0 }, { 1000000, 0 } };

	append("1000 10 stale\n");
	assert_int_equal(utimensat(AT_FDCWD, map_path, long_ago, 0), 0);
	assert_name(0x1000, "[jit]");
	assert_name(0x1001, "[jit]");
	assert_notice("older than the process");
}

static void a_map_of_another_user_is_ignored(void **state)
{
	append("1000 10 planted\n");
	if (chown(map_path, NOBODY, NOBODY))
		skip();
	assert_name(0x1000, "[jit]");
	assert_notice("belongs to");
}

static void links_and_fifos_are_not_read(void **state)
{
	g_autofree char *target = g_build_filename(scratch, "secret", NULL);

	put_file(target, "1000 10 secret\n");
	assert_int_equal(symlink(target, map_path), 0);
	assert_name(0x1000, "[jit]");
	unlink(map_path);
	assert_int_equal(mkfifo(map_path, 0600), 0);
	assert_name(0x1000, "[jit]");
	assert_notice("not a regular file");
}

/* Reports the pid of a process 1, which writes its map in a private /tmp as it exits. */
static void run_container(int report, int release)
{
	pid_t pid = -1;
	char byte;

	if (!unshare(CLONE_NEWNS | CLONE_NEWPID) &&
	    !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
	    !mount("none", "/tmp", "tmpfs", 0, NULL))
		pid = fork();
	if (!pid)
		_exit(read(release, &byte, 1) != 1 ||
		      !g_file_set_contents("/tmp/perf-1.map", "1000 10 inside\n", -1, NULL));
	_exit(write(report, &pid, sizeof(pid)) < 0 || wait(NULL) < 0);
}

static void a_map_written_at_exit_outlives_its_container(void **state)
{
	int report[2], release[2];
	pid_t child, pid;

	assert_int_equal(pipe(report), 0);
	assert_int_equal(pipe(release), 0);
	child = fork();
	if (!child) {
		close(release[1]);
		run_container(report[1], release[0]);
	}
	assert_int_equal(read(report[0], &pid, sizeof(pid)), sizeof(pid));
	if (pid < 0)
		skip();
	assert_string_equal(name_in(pid, 0x1000), "[jit]");
	assert_int_equal(write(release[1], "", 1), 1);
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_true(symbolizer_jit_changed(symbolizer));
	assert_string_equal(name_in(pid, 0x1000), "inside");
}

static void the_later_line_wins_however_the_text_arrives(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	int round, line, i;

	for (round = 0; round < 300; round++) {
		g_autoptr(GString) text = g_string_new(NULL);
		struct perf_map *map = perf_map_new();
		int owners[SPACE] = {}, starts[31];
		size_t done = 0, arrived = 0;

		for (line = 1; line < ARRAY_SIZE(starts); line++) {
			int size = g_rand_int_range(random, 0, 40);

			starts[line] = g_rand_int_range(random, 0, SPACE - size);
			g_string_append_printf(text, "%x %x %d\n", starts[line], size, line);
			for (i = 0; i < size; i++)
				owners[starts[line] + i] = line;
		}
		while (done < text->len) {
			arrived += g_rand_int_range(random, 1, 20);
			done += perf_map_add(map, text->str + done, MIN(arrived, text->len) - done,
					     arrived);
		}
		for (i = 0; i < SPACE; i++) {
			const struct perf_symbol *symbol = perf_map_find(map, i);

			assert_int_equal(symbol ? g_ascii_strtoll(symbol->name, NULL, 10) : 0,
					 owners[i]);
			if (symbol)
				assert_int_equal(symbol->start, starts[owners[i]]);
		}
		perf_map_free(map);
	}
}

/* Creates the dump in the current folder, and maps it as a JIT does. */
static int start_dump(void **mapping)
{
	g_autofree char *name = g_strdup_printf("jit-%d.dump", getpid());
	const u32 header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, getpid() };
	const int fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	assert_int_equal(write(fd, header, sizeof(header)), sizeof(header));
	*mapping = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	return fd;
}

struct dump_record {
	u32 type, size;
	u64 time;
	u32 pid, tid;
	u64 vma, fields[3];
	char name[16];
};

static void dump(int fd, struct dump_record record, size_t from, size_t to)
{
	record.size = sizeof(record);
	assert_int_equal(write(fd, (char *)&record + from, to - from), to - from);
}

static void a_jitdump_names_code_that_is_loaded_or_moved(void **state)
{
	const struct dump_record first = { .fields = { 0x1000, 0x10 }, .name = "first" };
	const struct dump_record lines = { .type = 2, .fields = { 0x2000, 0x10 }, .name = "no" };
	const struct dump_record move = { .type = 1, .fields = { 0x1000, 0x3000, 0x10 } };
	void *mapping;
	const int fd = start_dump(&mapping);

	dump(fd, first, 0, sizeof(first));
	dump(fd, lines, 0, sizeof(lines));
	dump(fd, move, 0, sizeof(move) - 1);
	assert_name(0x100f, "first");
	assert_name(0x1010, "[jit]");
	assert_name(0x2000, "[jit]");
	assert_name(0x3000, "[jit]");
	dump(fd, move, sizeof(move) - 1, sizeof(move));
	assert_name(0x3000, "first");
	munmap(mapping, 1);
	close(fd);
}

#define map_test(test)	cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		map_test(lines_are_read_as_runtimes_write_them),
		map_test(a_map_may_come_late_and_grow),
		map_test(a_rewritten_map_replaces_the_old),
		map_test(code_named_anew_does_not_rename_earlier_samples),
		map_test(a_late_name_is_a_guess_if_other_code_was_there),
		map_test(a_map_from_an_earlier_process_is_ignored),
		map_test(a_map_of_another_user_is_ignored),
		map_test(links_and_fifos_are_not_read),
		map_test(a_map_written_at_exit_outlives_its_container),
		map_test(a_jitdump_names_code_that_is_loaded_or_moved),
		cmocka_unit_test(the_later_line_wins_however_the_text_arrives),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
