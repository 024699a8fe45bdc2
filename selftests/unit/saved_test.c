// SPDX-License-Identifier: GPL-2.0
/* trace.dat and saved streams, each from machines of every word size and byte order. */
#include <link.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "selftests/unit/traces/forge.h"
#include "tools/input/input.h"

#define IN_KERNEL	0x81000010
#define IN_MODULE	0xc0000010
#define DAMAGE_ROUNDS	8
#define OPTION_BUFFER	3

static const char kallsyms[] = "81000000 T first\n81000000 T alias\n81000100 T last\n"
			       "c0000000 t late\t[mod]\nc0000100 t later\t[mod]\n";

/* The second ring is an instance's, which only trace.dat has. */
static const struct machine *machine;
static GString *(*pack)(void);
static GString *rings[2];
static u64 now;

/* The leaf of each sample, then the losses, then any warning or error. */
static char *outcome;

static void add_section(GString *file, const char *name, const char *data, size_t size)
{
	g_string_append_printf(file, "%s %zu\n", name, size);
	g_string_append_len(file, data, (gssize)size);
}

static GString *pack_stream(void)
{
	g_autofree char *header = forge_header_page(machine);
	GString *file = g_string_new("stackprof-stream 1\n");

	if (machine->big_endian)
		add_section(file, "big-endian", "", 0);
	add_section(file, "of-a-later-tool", "?\n", 2);
	add_section(file, "header_page", header, strlen(header));
	for (int type = FORGED_SAMPLE; type <= NR_FORGED_TYPES; type++) {
		g_autofree char *format = forge_format(type);

		add_section(file, "format", format, strlen(format));
	}
	add_section(file, "kallsyms", kallsyms, strlen(kallsyms));
	add_section(file, "cpu0", rings[0]->str, rings[0]->len);
	add_section(file, "end", "", 0);
	return file;
}

static void add_text(GString *file, const char *text, int size_bytes)
{
	forge_number(file, machine, strlen(text), size_bytes);
	g_string_append(file, text);
}

static void add_name(GString *file, const char *name)
{
	g_string_append_len(file, name, (gssize)strlen(name) + 1);
}

static void add_ring(GString *file, const GString *ring, size_t offset)
{
	add_name(file, "flyrecord");
	forge_number(file, machine, offset, 8);
	forge_number(file, machine, ring->len, 8);
	while (file->len < offset)
		g_string_append_c(file, '\0');
	g_string_append_len(file, ring->str, (gssize)ring->len);
}

/* Version 6, as trace-cmd.dat.v6(5) lays it out. */
static GString *pack_tracedat(void)
{
	const size_t top = 2UL * FORGED_PAGE_BYTES, instance = top + rings[0]->len;
	g_autofree char *header = forge_header_page(machine);
	GString *file = g_string_new("\027\010\104tracing");

	add_name(file, "6");
	forge_number(file, machine, machine->big_endian, 1);
	forge_number(file, machine, machine->word, 1);
	forge_number(file, machine, FORGED_PAGE_BYTES, 4);
	add_name(file, "header_page");
	add_text(file, header, 8);
	add_name(file, "header_event");
	add_text(file, "#\n", 8);
	forge_number(file, machine, 0, 4);
	forge_number(file, machine, 1, 4);
	add_name(file, EVENT_SYSTEM);
	forge_number(file, machine, NR_FORGED_TYPES, 4);
	for (int type = FORGED_SAMPLE; type <= NR_FORGED_TYPES; type++) {
		g_autofree char *format = forge_format(type);

		add_text(file, format, 8);
	}
	add_text(file, kallsyms, 4);
	add_text(file, "", 4);
	add_text(file, "77 task\n", 8);
	forge_number(file, machine, 1, 4);

	add_name(file, "options  ");
	forge_number(file, machine, OPTION_BUFFER, 2);
	forge_number(file, machine, 8 + sizeof("other"), 4);
	forge_number(file, machine, instance, 8);
	add_name(file, "other");
	forge_number(file, machine, 0, 2);
	add_ring(file, rings[0], top);
	add_ring(file, rings[1], instance + FORGED_PAGE_BYTES);
	return file;
}

static bool log_leaf(void *log, const struct named_sample *sample, GError **error)
{
	const struct stack *stack = sample->stack;
	const struct named_part *part = stack->kernel.nr_frames ? &stack->kernel : &stack->user;

	if (part->nr_frames)
		g_string_append_printf(log, "%s%s ", stack->verdict == VERDICT_GUESSED ? "?" : "",
				       part->frames[0]->location.named ?
				       part->frames[0]->location.function.name : "-");
	return true;
}

static void read_bytes(const GString *file, size_t size, const char *sysroot)
{
	const int fd = memfd_create("trace", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	GString *log = g_string_new(NULL);
	struct input input = { path, sysroot, log_leaf, log };
	g_autoptr(GError) error = NULL;

	assert_int_equal(write(fd, file->str, size), size);
	if (input_read(&input, &error))
		g_string_append_printf(log, "%s lost %llu%s", input.metadata.events->name,
				       input.losses->lost, input.warning ? " warning: " : "");
	else
		g_string_append(log, "error: ");
	g_string_append(log, error ? error->message : input.warning ?: "");
	g_free(outcome);
	outcome = g_string_free(log, FALSE);
	input_clear(&input);
	close(fd);
}

static void expect_outcome(const char *glob)
{
	if (!g_pattern_match_simple(glob, outcome))
		fail_msg("\"%s\" is not \"%s\"", outcome, glob);
}

static void expect(const char *sysroot, const char *glob)
{
	g_autoptr(GString) file = pack();

	read_bytes(file, file->len, sysroot);
	expect_outcome(glob);
}

static void put(GString *event)
{
	forge_page(rings[0], machine, ++now, event);
}

static GString *at(u32 seq, u64 address)
{
	return forge_sample(machine, (struct fragment){ seq, &address, 1, 0 }, 0);
}

static void gaps_are_losses(void)
{
	put(at(5, IN_KERNEL));
	put(at(9, IN_MODULE));
	put(forge_run(machine, STACKPROF_TRACE_VERSION, "timer"));
	put(at(0, IN_KERNEL));
	put(at(2, IN_MODULE));
	expect(NULL, "first late first late timer lost 4");
}

static void a_later_module_lends_no_names(void)
{
	put(at(0, IN_MODULE));
	put(forge_module(machine, "mod", IN_MODULE & ~0xfff, 0x1000));
	put(at(1, IN_MODULE));
	expect(NULL, "- late timer lost 0");
	put(forge_module(machine, "mod", IN_MODULE & ~0xfff, 0x1000));
	put(at(2, IN_MODULE));
	expect(NULL, "- - late timer lost 0");
}

static void events_are_not_mixed(void)
{
	put(at(0, IN_KERNEL));
	put(forge_run(machine, STACKPROF_TRACE_VERSION, "page-faults"));
	put(at(0, IN_MODULE));
	expect(NULL, "first timer lost 0 warning: *other events*");
}

static void another_version_is_refused(void)
{
	put(at(0, IN_KERNEL));
	put(forge_run(machine, 99, "timer"));
	expect(NULL, "error: *interface version 99*");
}

static void unknown_events_are_suspect(void)
{
	if (pack != pack_tracedat)
		return;
	put(g_string_overwrite(at(0, IN_KERNEL), 0, "??"));
	put(at(1, IN_KERNEL));
	expect(NULL, "first timer lost 0 warning: *no format*");
}

static void instances_count_once(void)
{
	if (pack != pack_tracedat)
		return;
	put(at(0, IN_KERNEL));
	forge_page(rings[1], machine, ++now, at(0, IN_KERNEL));
	forge_page(rings[1], machine, ++now, at(1, IN_MODULE));
	put(at(2, IN_KERNEL));
	/* On another clock. */
	forge_page(rings[1], machine, now + NSEC_PER_SEC, at(2, IN_KERNEL));
	expect(NULL, "first late first timer lost 0");
}

static u32 file_offset(const void *code)
{
	const Elf64_Phdr *segment = (const void *)getauxval(AT_PHDR);
	const uintptr_t address = (uintptr_t)code - _r_debug.r_map->l_addr;

	while (segment->p_type != PT_LOAD || address - segment->p_vaddr >= segment->p_filesz)
		segment++;
	return address - segment->p_vaddr + segment->p_offset;
}

/* A sample in this very function, and only then the announcement of this program. */
static void put_self(s64 size_error, s64 mtime_error)
{
	const u64 frame = stackprof_object_frame(3, file_offset(put_self), STACKPROF_FRAME_EXACT);
	struct stackprof_object object = { 3 };
	struct stat status;

	assert_true(readlink("/proc/self/exe", object.path, sizeof(object.path) - 1) > 0);
	assert_int_equal(stat(object.path, &status), 0);
	object.size = status.st_size + size_error;
	object.mtime_ns = status.st_mtim.tv_sec * (s64)NSEC_PER_SEC + status.st_mtim.tv_nsec +
			  mtime_error;
	g_string_truncate(rings[0], FORGED_PAGE_BYTES);
	put(forge_sample(machine, (struct fragment){ 0, &frame, 0, 1 }, 0));
	put(forge_object(machine, &object));
}

static void only_the_sampled_file_gives_names(void)
{
	if (machine != machines)
		return;
	put_self(0, 0);
	expect(NULL, "put_self timer lost 0");
	expect("/proc", "- timer lost 0 warning: *no names from 1 file*");
	expect("/dev/null", "error: cannot open the sysroot*");
	put_self(0, 1);
	expect(NULL, "- timer lost 0 warning: *not the file that was sampled*");
	expect("/", "?put_self timer lost 0");
	assert_int_equal(outcome[0], '?');
	put_self(1, 0);
	expect("/", "- timer lost 0 warning: *not the file that was sampled*");
}

static void damage_is_told(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(machine - machines);
	g_autoptr(GString) file = NULL;

	put(at(0, IN_KERNEL));
	put(at(1, IN_KERNEL));
	file = pack();
	for (int round = 0; round < DAMAGE_ROUNDS; round++) {
		g_autoptr(GString) copy = g_string_new_len(file->str, (gssize)file->len);

		read_bytes(file, g_rand_int_range(random, 20, 3 * FORGED_PAGE_BYTES), NULL);
		assert_true(strstr(outcome, "error: ") || strstr(outcome, "warning: "));
		/* With no checksums this may go unseen, but we must outlive it. */
		for (int i = 0; i < 4; i++)
			copy->str[g_rand_int_range(random, 20, 2500)] = (char)g_rand_int(random);
		read_bytes(copy, copy->len, NULL);
	}
}

static void on_every_machine(void **state)
{
	void (*test)(void) = *state;

	for (int i = 0; i < 2 * NR_MACHINES; i++) {
		machine = &machines[i / 2];
		pack = i % 2 ? pack_tracedat : pack_stream;
		rings[0] = g_string_new(NULL);
		rings[1] = g_string_new(NULL);
		put(forge_run(machine, STACKPROF_TRACE_VERSION, "timer"));
		test();
		g_string_free(rings[0], TRUE);
		g_string_free(rings[1], TRUE);
	}
}

#define CASE(test)	{ .name = #test, .test_func = on_every_machine, .initial_state = (test) }

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(gaps_are_losses),
		CASE(a_later_module_lends_no_names),
		CASE(events_are_not_mixed),
		CASE(another_version_is_refused),
		CASE(unknown_events_are_suspect),
		CASE(instances_count_once),
		CASE(only_the_sampled_file_gives_names),
		CASE(damage_is_told),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
