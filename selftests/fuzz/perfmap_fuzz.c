// SPDX-License-Identifier: GPL-2.0
/* A perf map gives the same names whether it is read at once or as it grows. */
#include <glib.h>
#include <stdint.h>

#include "tools/symbols/demangle.h"
#include "tools/symbols/perfmap.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void compare_at(const struct perf_map *whole, const struct perf_map *grown, u64 address)
{
	const struct perf_symbol *symbol = perf_map_find(whole, address);
	const struct perf_symbol *other = perf_map_find(grown, address);

	g_assert_true(!symbol == !other);
	if (!symbol)
		return;
	g_assert_cmpstr(symbol->name, ==, other->name);
	g_assert_true(symbol->start == other->start && symbol->start <= address);
	g_free(demangle(symbol->name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct perf_map *whole = perf_map_new(), *grown = perf_map_new();
	g_autofree char *terminated = g_strndup(size ? (const char *)data : "", size);
	const char *text = (const char *)data;
	size_t done, at;

	perf_map_add(whole, text, size, 1);
	done = perf_map_add(grown, text, size / 2, 1);
	perf_map_add(grown, text + done, size - done, 2);
	for (at = 0; at < size; at++) {
		if (at && terminated[at - 1] != '\n')
			continue;
		compare_at(whole, grown, g_ascii_strtoull(terminated + at, NULL, 16));
		compare_at(whole, grown, g_ascii_strtoull(terminated + at, NULL, 16) - 1);
	}
	perf_map_free(whole);
	perf_map_free(grown);
	return 0;
}
