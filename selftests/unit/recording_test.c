// SPDX-License-Identifier: GPL-2.0
/* Recordings give back what was put in; damaged ones give a true part of it, and say so. */
#include <endian.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "tools/base/file.h"
#include "tools/input/kinds.h"
#include "tools/model/catalog.h"
#include "tools/recording/chunks.h"
#include "tools/sink/recorder.h"

#define SEED	20240601

/* A recording in memory, and a line for each sample that went into it. */
struct made {
	GByteArray *bytes;
	GString *samples;
	GArray *chunk_ends;
};

struct outcome {
	GString *samples;
	struct input input;
	GError *error;
};

static const char *jit_name;

static const struct location *locate(void *context, u64 frame, bool kernel, u32 pid)
{
	static const struct binary binaries[] = {
		{ BINARY_USER, "/bin/a", "00ff", 4, true, 0x1000, 0x9000, 0x400 },
		{ BINARY_KERNEL, "[kernel.kallsyms]", "", 8, false, ~0ULL << 31, ~0ULL, 0 },
		{ BINARY_JIT, "[jit]", "", 8, false, 0, 0, 0 },
	};
	static const struct source_frame inlined[] = { { "in", "_Z2in", "a.h", 7, 3 },
						       { "\xff\n", "", "", ~0U } };
	bool jit = !kernel && !(stackprof_frame_flags(frame) & STACKPROF_FRAME_OBJECT);
	u64 address = stackprof_frame_address(frame);
	static struct location location;
	static char name[32];

	g_snprintf(name, sizeof(name), "f%llx", address >> 4);
	location = (struct location){ &binaries[jit ? 2 : kernel], address, address & ~15ULL,
				      address % 5, { name, "", "a.c", address % 1000, address % 4 },
				      address % 3, inlined };
	if (jit && jit_name) {
		location.function.name = jit_name;
		location.named = true;
	}
	return &location;
}

static void describe_source(GString *text, const struct source_frame *source)
{
	g_string_append_printf(text, " %s %s %s %u", source->name, source->linkage_name,
			       source->file, source->line);
	if (source->start_line)
		g_string_append_printf(text, " from %u", source->start_line);
}

static void describe_part(GString *text, const struct named_part *part)
{
	g_string_append_printf(text, " end %u", part->end);
	for (u32 i = 0; i < part->nr_frames; i++) {
		const struct location *at = &part->frames[i]->location;
		const struct binary *in = at->binary;

		g_string_append_printf(text, " (%x %llx %llx %d %d %s %s %u %d %llx %llx %llx",
				       part->frames[i]->flags, at->address, at->function_start,
				       at->named, in->kind, in->path, in->build_id, in->word,
				       in->big_endian, in->text_start, in->text_end,
				       in->text_offset);
		describe_source(text, &at->function);
		for (u32 level = 0; level < at->nr_inlined; level++)
			describe_source(text, &at->inlined[level]);
	}
}

static bool describe(void *text, const struct named_sample *sample, GError **error)
{
	g_string_append_printf(text, "%llu %llu %u %x %u %u %s %d", sample->time, sample->weight,
			       sample->cpu, sample->flags, sample->thread->pid, sample->thread->tid,
			       sample->thread->comm, sample->stack->verdict);
	describe_part(text, &sample->stack->kernel);
	describe_part(text, &sample->stack->user);
	return g_string_append(text, ";\n");
}

static void random_part(GRand *rand, struct stack_part *part, u64 *frames, bool kernel, u32 depth)
{
	*part = (struct stack_part){ frames, g_rand_int_range(rand, 0, depth + 1),
				     g_rand_int_range(rand, 0, STACKPROF_NR_ENDS) };
	for (u32 i = 0; i < part->nr_frames; i++) {
		u32 place = g_rand_int_range(rand, 0, 4 * depth);
		u32 flags = place % 7 ? 0 : STACKPROF_FRAME_GUESS;

		frames[i] = kernel ? stackprof_frame(~0ULL << 31 | place, flags) :
			    place % 9 ? stackprof_object_frame(1, place, flags) : place;
	}
}

static GByteArray *contents(int fd)
{
	GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(), lseek(fd, 0, SEEK_END));

	assert_int_equal(pread(fd, bytes->data, bytes->len, 0), bytes->len);
	close(fd);
	return bytes;
}

static struct made make(u32 nr_samples, u32 flush_every, u32 depth)
{
	static u64 frames[2][STACKPROF_MAX_DEPTH];
	struct metadata metadata = { .start = 1ULL << 60, .origin = 1ULL << 61 };
	struct made made = { NULL, g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(off_t)) };
	struct catalog *catalog = catalog_new(locate, NULL);
	g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
	int fd = memfd_create("recording", MFD_CLOEXEC);
	struct sample sample = { .time = 1ULL << 62 };
	struct recorder *recorder;

	metadata_add_event(&metadata, &(struct event){ "cycles", WEIGHT_EVENTS, true, 99, 12345 });
	metadata_set(&metadata, "any key", "any\nvalue");
	recorder = recorder_new(fd, "test", &metadata, NULL);
	for (u32 i = 1; i <= nr_samples; i++) {
		struct named_sample named;

		sample.time += g_rand_int_range(rand, -1000, 1000000);
		sample.weight = i % 5 ? sample.weight : g_rand_int(rand) * 1000ULL;
		sample.flags = i % 7 ? sample.flags : g_rand_int_range(rand, 0, 8);
		sample.cpu = i % 11 ? sample.cpu : g_rand_int(rand);
		sample.pid = i % 13 ? sample.pid : g_rand_int_range(rand, 0, 3);
		sample.tid = sample.pid + i / 17 % 2;
		memset(sample.comm, 'a' + i / 19 % 3, sizeof(sample.comm));
		random_part(rand, &sample.kernel, frames[0], true, depth);
		random_part(rand, &sample.user, frames[1], false, depth);
		catalog_name(catalog, &sample, &named);
		describe(made.samples, &named, NULL);
		assert_true(recorder_add(recorder, &named, NULL));
		if (i % flush_every)
			continue;
		assert_true(recorder_flush(recorder, &(struct losses){ i, 2ULL * i }, NULL));
		g_array_append_vals(made.chunk_ends, &(off_t){ lseek(fd, 0, SEEK_CUR) }, 1);
	}
	assert_true(recorder_finish(recorder, &(struct losses){ nr_samples + 1, 5 }, NULL));
	recorder_free(recorder);
	catalog_free(catalog);
	metadata_clear(&metadata);
	made.bytes = contents(fd);
	return made;
}

static void made_clear(struct made *made)
{
	g_byte_array_unref(made->bytes);
	g_string_free(made->samples, TRUE);
	g_array_unref(made->chunk_ends);
}

static void read_bytes(struct outcome *outcome, const u8 *bytes, size_t size)
{
	*outcome = (struct outcome){ .samples = g_string_new(NULL) };
	outcome->input = (struct input){ .path = "test", .take = describe,
					 .context = outcome->samples,
					 .fd = memfd_create("recording", MFD_CLOEXEC) };
	assert_true(write_all(outcome->input.fd, bytes, size));
	assert_true(recording_read(&outcome->input, &outcome->error) == !outcome->error);
	close(outcome->input.fd);
}

static void outcome_clear(struct outcome *outcome)
{
	g_string_free(outcome->samples, TRUE);
	g_clear_error(&outcome->error);
	input_clear(&outcome->input);
}

static u32 count_samples(const struct outcome *outcome)
{
	u32 count = 0;

	for (size_t i = 0; i < outcome->samples->len; i++)
		count += !strncmp(outcome->samples->str + i, ";\n", 2);
	return count;
}

static void check_round_trip(struct made made, u32 nr_samples)
{
	const struct metadata *metadata;
	struct outcome outcome;

	read_bytes(&outcome, made.bytes->data, made.bytes->len);
	metadata = &outcome.input.metadata;
	assert_null(outcome.error);
	assert_null(outcome.input.warning);
	assert_true(g_string_equal(outcome.samples, made.samples));
	assert_int_equal(outcome.input.losses->lost, nr_samples + 1);
	assert_int_equal(outcome.input.losses->throttled, 5);
	assert_string_equal(metadata->events->name, "cycles");
	assert_true(metadata->events->unit == WEIGHT_EVENTS && metadata->events->off_cpu);
	assert_true(metadata->events->frequency == 99 && metadata->events->period == 12345);
	assert_int_equal(metadata->start, 1ULL << 60);
	assert_int_equal(metadata->origin, 1ULL << 61);
	assert_string_equal(metadata_get(metadata, "any key"), "any\nvalue");
	outcome_clear(&outcome);
	made_clear(&made);
}

static void test_round_trip(void **state)
{
	check_round_trip(make(0, 1, 1), 0);
	check_round_trip(make(3000, 700, 3), 3000);
}

static void test_deep_stacks_fill_chunks(void **state)
{
	check_round_trip(make(16, 100, STACKPROF_MAX_DEPTH), 16);
}

/* Exactly the chunks that end by @offset are given, with the losses up to there. */
static void check_intact_part(const struct made *made, size_t size, size_t offset, u32 per_chunk)
{
	struct outcome outcome;
	u32 intact = 0;

	for (u32 i = 0; i < made->chunk_ends->len; i++)
		intact += g_array_index(made->chunk_ends, off_t, i) <= offset ? per_chunk : 0;
	read_bytes(&outcome, made->bytes->data, size);
	assert_true(outcome.error ? !intact : !!outcome.input.warning);
	assert_int_equal(count_samples(&outcome), intact);
	assert_int_equal(outcome.input.losses->lost, intact);
	assert_true(g_str_has_prefix(made->samples->str, outcome.samples->str));
	outcome_clear(&outcome);
}

static void test_cut_or_damaged_anywhere(void **state)
{
	struct made made = make(12, 4, 2);

	for (size_t offset = 0; offset < made.bytes->len; offset++) {
		check_intact_part(&made, offset, offset, 4);
		made.bytes->data[offset] ^= 1 << offset % 8;
		check_intact_part(&made, made.bytes->len, offset, 4);
		made.bytes->data[offset] ^= 1 << offset % 8;
	}
	made_clear(&made);
}

static void test_chunk_dropped(void **state)
{
	struct made made = make(12, 4, 2);
	const off_t *ends = (off_t *)made.chunk_ends->data;

	g_byte_array_remove_range(made.bytes, ends[0], ends[1] - ends[0]);
	check_intact_part(&made, made.bytes->len, ends[0], 4);
	made_clear(&made);
}

static void test_newer_version(void **state)
{
	struct file_header header = { RECORDING_MAGIC, htole32(RECORDING_VERSION + 1), 0 };
	struct outcome outcome;

	header.checksum = htole32(file_checksum(&header));
	read_bytes(&outcome, (u8 *)&header, sizeof(header));
	assert_non_null(strstr(outcome.error->message, "is a version 4 recording"));
	outcome_clear(&outcome);
}

static void read_records(struct outcome *outcome, const u8 *records, size_t size)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);
	g_autoptr(GByteArray) bytes = NULL;
	struct chunk_writer writer;

	chunk_writer_start(&writer, fd, "test", 1);
	chunk_write(&writer, records, size);
	chunk_writer_clear(&writer);
	bytes = contents(fd);
	read_bytes(outcome, bytes->data, bytes->len);
}

/* As a later version might write: a new type of record, more fields, a new reason for a cut. */
static const u8 later_records[] = {
	RECORD_SOURCE, 11, 1, 'e', 0, 0, 0, 0, 0, 0, 0, 0, 77,
	200, 3, RECORD_SAMPLE, 1, 0,
	RECORD_STRING, 2, 1, 's',
	RECORD_BINARY, 8, BINARY_USER, 0, 0, 8, 0, 0, 0, 0,
	RECORD_FRAME, 12, 0, 0, 16, 2, 1, 0, 0, 0, 9, 0, 0, 77,
	RECORD_STACK, 5, STACKPROF_END_ABSENT, 0, 99, 1, 0,
	RECORD_THREAD, 6, 5, 6, 0, 0, 0, 77,
	RECORD_SAMPLE, 7, 0, 20, 0, 3, 4, 0, 77,
	RECORD_SAMPLE, 2, 0, 1,
	RECORD_END, 1, 2,
};

static void test_later_additions_are_skipped(void **state)
{
	struct outcome outcome;

	read_records(&outcome, later_records, sizeof(later_records));
	assert_true(!outcome.error && !outcome.input.warning);
	assert_string_equal(outcome.samples->str,
			    "10 4 3 0 5 6 s 3 end 1 end 8 (0 12 10 1 0 s s 8 0 0 0 0 s s s 9;\n"
			    "9 4 3 0 5 6 s 3 end 1 end 8 (0 12 10 1 0 s s 8 0 0 0 0 s s s 9;\n");
	outcome_clear(&outcome);
}

static void test_bad_records_give_no_samples(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
	u32 refused = 0;

	for (int round = 0; round < 1000; round++) {
		u8 records[sizeof(later_records)];
		struct outcome outcome;

		memcpy(records, later_records, sizeof(records));
		records[g_rand_int_range(rand, 0, sizeof(records))] =
			g_rand_int(rand) >> round % 32;
		read_records(&outcome, records, sizeof(records));
		if (outcome.error || !outcome.input.warning)
			assert_int_equal(count_samples(&outcome), outcome.error ? 0 : 2);
		refused += !!outcome.error;
		outcome_clear(&outcome);
	}
	assert_in_range(refused, 100, 900);
}

static void test_late_jit_names_reach_earlier_samples(void **state)
{
	struct sample sample = { .user = { (u64[]){ 0x500 }, 1, STACKPROF_END_ROOT } };
	struct catalog *catalog = catalog_new(locate, NULL);
	int fd = memfd_create("recording", MFD_CLOEXEC);
	struct recorder *recorder = recorder_new(fd, "test", &(struct metadata){ { { "" } }, 1 },
						 NULL);
	g_autoptr(GByteArray) bytes = NULL;
	struct named_sample named;
	struct outcome outcome;

	catalog_name(catalog, &sample, &named);
	assert_true(recorder_add(recorder, &named, NULL));
	assert_true(recorder_flush(recorder, &(struct losses){}, NULL));
	jit_name = "compiled";
	catalog_refresh_jit(catalog);
	jit_name = NULL;
	catalog_refresh_jit(catalog);
	assert_true(recorder_finish(recorder, &(struct losses){}, NULL));
	bytes = contents(fd);
	read_bytes(&outcome, bytes->data, bytes->len);
	assert_non_null(strstr(outcome.samples->str, " compiled "));
	outcome_clear(&outcome);
	recorder_free(recorder);
	catalog_free(catalog);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_round_trip),
		cmocka_unit_test(test_deep_stacks_fill_chunks),
		cmocka_unit_test(test_cut_or_damaged_anywhere),
		cmocka_unit_test(test_chunk_dropped),
		cmocka_unit_test(test_newer_version),
		cmocka_unit_test(test_later_additions_are_skipped),
		cmocka_unit_test(test_bad_records_give_no_samples),
		cmocka_unit_test(test_late_jit_names_reach_earlier_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
