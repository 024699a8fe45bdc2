// SPDX-License-Identifier: GPL-2.0
/* The event decoder and ring pages, for each word size and byte order. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <kbuffer.h>

#include "selftests/unit/traces/forge.h"

#define DAMAGE_ROUNDS	2000

static const u64 frames[] = { 0xffffffff81000010, 0x8000000100001234, 3, 4, 5, 6, 7, 8, 9, 10 };

static const struct machine *machine;
static struct tep_handle *tep;
static struct event_decoder *decoder;
static GString *seen;

static void log_part(const struct stack_part *part)
{
	g_string_append_c(seen, '/');
	for (u32 i = 0; i < part->nr_frames; i++)
		g_string_append_printf(seen, "%s%llx", i ? "," : "", part->frames[i]);
}

static bool log_sample(void *context, struct sample *sample, u32 seq)
{
	g_string_append_printf(seen, "%s:%u:%u@%llu", sample->comm, sample->tid, seq, sample->time);
	log_part(&sample->kernel);
	log_part(&sample->user);
	g_string_append_c(seen, ' ');
	return true;
}

static void log_object(void *context, const struct stackprof_object *object, const char *build_id)
{
	g_string_append_printf(seen, "%u=%s,%lld ", object->id, object->path, object->mtime_ns);
}

static void expect_seen(const char *text, u64 damaged)
{
	assert_string_equal(seen->str, text);
	assert_int_equal(events_damaged(decoder), damaged);
}

static void feed(u32 cpu, GString *event)
{
	g_autofree void *exact = g_memdup2(event->str, event->len);

	events_decode(decoder, cpu, 5, exact, event->len);
	g_string_free(event, TRUE);
}

static GString *sample_of(u32 seq, u32 first, u32 nr_user, u32 more)
{
	return forge_sample(machine, (struct fragment){ seq, frames + first, 0, nr_user }, more);
}

static GString *more_of(u32 seq, u32 frame, u32 first)
{
	return forge_frames(machine, (struct fragment){ seq, frames + frame, 0, 1 }, first);
}

static void fields_are_decoded(void)
{
	const struct stackprof_object object = { 9, .mtime_ns = -2, .path = "/a b" };

	feed(0, forge_sample(machine, (struct fragment){ 258, frames, 1, 2 }, 0));
	feed(0, forge_object(machine, &object));
	expect_seen("task:78:258@5/ffffffff81000010/8000000100001234,3 9=/a b,-2 ", 0);
}

static void fragments_join_by_cpu(void)
{
	feed(0, sample_of(1, 2, 1, 2));
	feed(1, sample_of(1, 6, 1, 1));
	feed(0, more_of(1, 3, 1));
	feed(1, more_of(1, 7, 1));
	feed(0, more_of(1, 4, 2));
	expect_seen("task:78:1@5//7,8 task:78:1@5//3,4,5 ", 0);
}

static void a_sample_with_a_hole_is_dropped(void)
{
	feed(0, more_of(0, 3, 1));
	feed(0, sample_of(1, 2, 1, 2));
	feed(0, more_of(1, 4, 2));
	feed(0, more_of(1, 4, 2));
	feed(0, sample_of(2, 2, 1, 1));
	feed(0, more_of(3, 3, 1));
	feed(0, sample_of(4, 2, 1, 0));
	expect_seen("task:78:4@5//3 ", 0);
}

static void damaged_events_are_counted(void)
{
	g_autoptr(GString) whole = sample_of(1, 2, 2, 0);
	GString *object = forge_object(machine, &(struct stackprof_object){ .path = "/a" });

	for (size_t size = 0; size < whole->len; size++)
		feed(0, g_string_new_len(whole->str, (gssize)size));
	object->str[object->len - 1] = 'b';
	feed(0, object);
	feed(0, sample_of(1, 2, 1, STACKPROF_MAX_DEPTH));
	feed(EVENT_MAX_CPUS, sample_of(1, 2, 1, 0));
	feed(0, sample_of(1, 2, 1, 1));
	feed(0, forge_frames(machine, (struct fragment){ 1, frames, 0, 2 }, 1));
	expect_seen("", whole->len + 4);
}

static void pages_merge_by_time(void)
{
	g_autoptr(GString) first = g_string_new(NULL);
	g_autoptr(GString) second = g_string_new(NULL);
	struct cpu_pages pages[2];

	forge_page(first, machine, 10, sample_of(0, 2, 1, 0));
	forge_page(first, machine, 25, sample_of(1, 2, 1, 0));
	forge_page(first, machine, 30, sample_of(2, 2, 8, 0));
	forge_page(second, machine, 20, sample_of(7, 3, 1, 0));
	/* The top of the length, in either byte order. */
	memset(first->str + FORGED_PAGE_BYTES + 8, 1, machine->word);
	pages[0] = (struct cpu_pages){ 0, first->len, (u8 *)first->str };
	pages[1] = (struct cpu_pages){ 1, second->len, (u8 *)second->str };

	assert_int_equal(pages_empty_damaged(tep, &pages[0]), 1);
	assert_int_equal(pages_empty_damaged(tep, &pages[1]), 0);
	assert_true(pages_decode(decoder, tep, pages, 2));
	expect_seen("task:78:0@10//3 task:78:7@20//4 task:78:2@30//3,4,5,6,7,8,9,a ", 0);
}

static void forge_header(GString *events, u32 type, u32 delta, u32 second_word)
{
	forge_number(events, machine, machine->big_endian ? type << 27 | delta : delta << 5 | type,
		     4);
	forge_number(events, machine, second_word, 4);
}

/* Samples among discarded events and both kinds of time stamp. */
static GString *mixed_page(GRand *random)
{
	g_autoptr(GString) sample = sample_of(0, 2, 1, 0);
	g_autoptr(GString) events = g_string_new(NULL);
	GString *page = g_string_new(NULL);

	while (events->len + 2 * sample->len < FORGED_PAGE_BYTES) {
		const u32 type = g_rand_int_range(random, KBUFFER_TYPE_PADDING, 32);

		forge_header(events, type, g_rand_int(random) >> 5 | 1,
			     type == KBUFFER_TYPE_PADDING ? 4 : g_rand_int(random));
		forge_header(events, 0, g_rand_int(random) >> 5, sample->len + 4);
		g_string_append_len(events, sample->str, (gssize)sample->len);
	}
	forge_number(page, machine, g_rand_int(random), 8);
	forge_number(page, machine, events->len, machine->word);
	g_string_append_len(page, events->str, (gssize)events->len);
	return g_string_set_size(page, FORGED_PAGE_BYTES);
}

static void times_agree_with_libtraceevent(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GString) page = mixed_page(random);
	g_autoptr(GString) expected = g_string_new(NULL);
	const struct cpu_pages pages = { 0, page->len, (u8 *)page->str };
	struct kbuffer *peer = tep_kbuffer(tep);
	unsigned long long time;

	kbuffer_load_subbuffer(peer, page->str);
	for (void *at = kbuffer_read_event(peer, &time); at; at = kbuffer_next_event(peer, &time))
		g_string_append_printf(expected, "task:78:0@%llu//3 ", time);
	kbuffer_free(peer);

	assert_int_equal(pages_empty_damaged(tep, &pages), 0);
	assert_true(pages_decode(decoder, tep, &pages, 1));
	assert_true(expected->len > 100);
	expect_seen(expected->str, 0);
}

static void damaged_pages_are_never_overrun(void)
{
	g_autoptr(GString) sound = g_string_new(NULL);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	size_t refused = 0;

	forge_page(sound, machine, 1, sample_of(0, 0, ARRAY_SIZE(frames), 0));
	for (int round = 0; round < DAMAGE_ROUNDS; round++) {
		g_autofree u8 *page = g_memdup2(sound->str, sound->len);
		const struct cpu_pages pages = { 0, sound->len, page };

		for (int i = 0; i < 3; i++)
			page[g_rand_int_range(random, 8, 88)] = g_rand_int(random);
		refused += pages_empty_damaged(tep, &pages);
		pages_decode(decoder, tep, &pages, 1);
	}
	assert_in_range(refused, DAMAGE_ROUNDS / 10, DAMAGE_ROUNDS * 9 / 10);
}

static void on_every_machine(void **state)
{
	static const struct event_handlers handlers = { log_sample, log_object };
	void (*test)(void) = *state;

	for (machine = machines; machine < machines + NR_MACHINES; machine++) {
		tep = forge_tep(machine);
		decoder = events_new(tep, &handlers, NULL);
		seen = g_string_new(NULL);
		test();
		g_string_free(seen, TRUE);
		events_free(decoder);
		tep_free(tep);
	}
}

#define CASE(test)	{ .name = #test, .test_func = on_every_machine, .initial_state = (test) }

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(fields_are_decoded),
		CASE(fragments_join_by_cpu),
		CASE(a_sample_with_a_hole_is_dropped),
		CASE(damaged_events_are_counted),
		CASE(pages_merge_by_time),
		CASE(times_agree_with_libtraceevent),
		CASE(damaged_pages_are_never_overrun),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
