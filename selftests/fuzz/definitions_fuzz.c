// SPDX-License-Identifier: GPL-2.0
/* Any function or site can be taken in and named, at any position. The input is their records. */
#include <string.h>

#include "selftests/fuzz/fuzz.h"
#include "tools/runtime/definitions.h"

#define NR_SERIALS	4

static const u8 *input;
static size_t input_size;

static bool read_object(void *context, u32 id, u32 pid, u32 offset, void *to, size_t size)
{
	if (offset > input_size || size > input_size - offset)
		return false;
	memcpy(to, input + offset, size);
	return true;
}

static void name_all(struct definitions *definitions)
{
	static const u32 positions[] = { 0, 1, 3, 200, 70000, STACKPROF_POSITION_IN_SOURCE | 9 };

	for (u32 i = 0; i < NR_SERIALS * ARRAY_SIZE(positions); i++) {
		u64 frame = stackprof_language_frame(i % NR_SERIALS, positions[i / NR_SERIALS], 0);

		definitions_translate(definitions, 0, &frame, 1);
		definitions_locate(definitions, frame);
	}
}

/* A record here is a byte for its length in words, a byte for its type, and its body. */
int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct definitions *definitions = definitions_new(1, read_object, NULL);
	const u8 *const end = data + size;

	input = data;
	input_size = size;
	while (end - data > 2 && data[0] * sizeof(u64) <= end - data - 2) {
		const u32 body = data[0] * sizeof(u64);
		struct stackprof_record *record = g_malloc(sizeof(*record) + body);

		record->type = data[1] & 1 ? STACKPROF_RECORD_SITE : STACKPROF_RECORD_FUNCTION;
		record->size = sizeof(*record) + body;
		memcpy(record + 1, data + 2, body);
		definitions_take(definitions, 0, record);
		g_free(record);
		name_all(definitions);
		data += 2 + body;
	}
	definitions_free(definitions);
	return 0;
}
