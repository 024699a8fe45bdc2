// SPDX-License-Identifier: GPL-2.0
/* Where the functions without CFI start and end, for those who name them. */
#include "tools/cfi/codemap.h"

static void add_bounds(struct cfi_codemap *map, u32 start, u32 end)
{
	struct cfi_range range = { start, end };

	if (start < end && map->compiler->functions->len < CFI_MAX_LISTED)
		g_array_append_val(map->compiler->functions, range);
}

/* A function that is only jumped to was settled along with the one that jumps. */
static void add_split(struct cfi_codemap *map, u32 start, u32 end)
{
	u32 at;

	for (at = start + 1; at < end; at++) {
		if (cfi_marks(map, at) & CFI_ENTRY) {
			add_bounds(map, start, at);
			start = at;
		}
	}
	add_bounds(map, start, end);
}

/* What could not be settled is still no part of the function before it. */
static void add_unsettled(struct cfi_codemap *map, u32 start, u32 end)
{
	add_split(map, cfi_skip_padding(map->compiler->decoder, start, end), end);
}

/* Pieces of one owner are one function, with all that lies between them. */
static void add_range(struct cfi_codemap *map, const struct cfi_range *range, guint *next)
{
	const struct cfi_piece *pieces = (const struct cfi_piece *)map->pieces->data;
	const guint count = map->pieces->len;
	u32 at = range->start, start, owner;

	while (*next < count && pieces[*next].range.start < range->end) {
		start = MAX(pieces[*next].range.start, at);
		owner = pieces[*next].owner;
		add_unsettled(map, at, start);
		for (at = start; *next < count && pieces[*next].owner == owner &&
		     pieces[*next].range.start < range->end; ++*next)
			at = MAX(at, MIN(pieces[*next].range.end, range->end));
		add_split(map, start, at);
	}
	add_unsettled(map, at, range->end);
}

void cfi_find_bounds(struct cfi_codemap *map)
{
	guint i, next = 0;

	g_array_sort(map->pieces, cfi_compare_ranges);
	for (i = 0; i < map->ranges->len; i++) {
		const struct cfi_range *range = &g_array_index(map->ranges, struct cfi_range, i);

		if (!(cfi_marks(map, range->start) & CFI_HAS_CFI))
			add_range(map, range, &next);
	}
}
