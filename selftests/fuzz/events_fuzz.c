// SPDX-License-Identifier: GPL-2.0
/* The first byte picks a machine, and whether the rest is a ring page or events with lengths. */
#include "selftests/fuzz/fuzz.h"
#include "selftests/unit/traces/forge.h"

#define AS_PAGE		NR_MACHINES

static bool check_sample(void *context, struct sample *sample, u32 seq)
{
	g_assert_true(sample->kernel.nr_frames <= STACKPROF_MAX_DEPTH);
	g_assert_true(sample->user.nr_frames <= STACKPROF_MAX_DEPTH);
	g_assert_true(strlen(sample->comm) < sizeof(sample->comm));
	/* So that the sanitizer sees every frame read. */
	g_free(g_memdup2(sample->kernel.frames, sample->kernel.nr_frames * sizeof(u64)));
	g_free(g_memdup2(sample->user.frames, sample->user.nr_frames * sizeof(u64)));
	return true;
}

static void check_object(void *context, const struct stackprof_object *object, const char *id)
{
	g_assert_true(strlen(object->path) < sizeof(object->path));
}

static void check_module(void *context, const char *name, u64 start, u64 size)
{
	g_free(g_strdup(name));
}

static void check_run(void *context, const struct trace_run *run)
{
	g_assert_true(strlen(run->event) < sizeof(run->event));
}

static void decode_page(struct event_decoder *decoder, struct tep_handle *tep, const u8 *data,
			size_t size)
{
	g_autofree u8 *page = g_malloc0(FORGED_PAGE_BYTES);
	const struct cpu_pages pages = { 0, FORGED_PAGE_BYTES, page };

	memcpy(page, data, MIN(size, FORGED_PAGE_BYTES));
	pages_empty_damaged(tep, &pages);
	pages_decode(decoder, tep, &pages, 1);
}

static void decode_events(struct event_decoder *decoder, const u8 *data, size_t size)
{
	for (size_t at = 0; at < size; at += 1 + data[at]) {
		const size_t length = MIN(data[at], size - at - 1);
		g_autofree u8 *event = g_memdup2(data + at + 1, length);

		events_decode(decoder, 0, at, event, length);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct event_handlers handlers = {
		check_sample, check_object, check_module, check_run
	};
	static struct tep_handle *teps[NR_MACHINES];
	struct event_decoder *decoder;
	size_t machine;

	if (!size)
		return 0;
	machine = data[0] % NR_MACHINES;
	if (!teps[machine])
		teps[machine] = forge_tep(&machines[machine]);

	decoder = events_new(teps[machine], &handlers, NULL);
	if (data[0] & AS_PAGE)
		decode_page(decoder, teps[machine], data + 1, size - 1);
	else
		decode_events(decoder, data + 1, size - 1);
	events_free(decoder);
	return 0;
}
