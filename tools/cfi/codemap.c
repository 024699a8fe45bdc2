// SPDX-License-Identifier: GPL-2.0
#include "tools/cfi/codemap.h"

/* 48 MiB of code, which takes four times that here. */
#define MAX_PAGES	12288
/* The budget has these, and a step for each byte. Real code takes about half of that. */
#define SPARE_STEPS	1000000

void cfi_codemap_init(struct cfi_codemap *map, struct cfi_compiler *compiler)
{
	*map = (struct cfi_codemap){
		.compiler = compiler,
		.nr_pages = MIN(compiler->file->size, UINT32_MAX) / CFI_PAGE_BYTES + 1,
		.ranges = g_array_new(false, false, sizeof(struct cfi_range)),
		.entries = g_array_new(false, false, sizeof(u32)),
		.pieces = g_array_new(false, false, sizeof(struct cfi_piece)),
		.callees = g_hash_table_new(NULL, NULL),
		.budget = SPARE_STEPS,
	};
	map->pages = g_new0(u32 *, map->nr_pages);
}

void cfi_codemap_release(struct cfi_codemap *map)
{
	u32 i;

	for (i = 0; i < map->nr_pages; i++)
		g_free(map->pages[i]);
	g_free(map->pages);
	g_array_unref(map->ranges);
	g_array_unref(map->entries);
	g_array_unref(map->pieces);
	g_hash_table_unref(map->callees);
}

static u32 *word_at(const struct cfi_codemap *map, u32 offset)
{
	return &map->pages[offset / CFI_PAGE_BYTES][offset % CFI_PAGE_BYTES];
}

static bool have_page(struct cfi_codemap *map, u32 page)
{
	if (page >= map->nr_pages)
		return false;
	if (!map->pages[page] && map->nr_allocated < MAX_PAGES) {
		map->pages[page] = g_new0(u32, CFI_PAGE_BYTES);
		map->nr_allocated++;
	}
	return map->pages[page];
}

void cfi_open(struct cfi_codemap *map, u32 start, u32 end, u32 marks)
{
	struct cfi_range range = { start, start };

	while (range.end < end && have_page(map, range.end / CFI_PAGE_BYTES) &&
	       !*word_at(map, range.end))
		*word_at(map, range.end++) = CFI_OPEN | marks;
	if (range.end == start)
		return;
	g_array_append_val(map->ranges, range);
	map->budget += range.end - start;
}

/* Data among the code gives false marks, so these only ever make us more careful. */
static void survey_range(struct cfi_codemap *map, const struct cfi_range *range)
{
	const unsigned int unit = map->compiler->arch->abi->code_align;
	bool falls = false;
	struct cfi_insn insn;
	u64 at;

	for (at = range->start; at < range->end; at += insn.size) {
		if (!cfi_decode(map->compiler->decoder, at, &insn))
			insn = (struct cfi_insn){ .size = unit - at % unit, .flow = CFI_FLOW_TRAP };
		if (falls)
			*word_at(map, at) |= CFI_INNER;
		if (insn.flow != CFI_FLOW_NOP)
			falls = insn.flow == CFI_FLOW_NEXT || insn.condition;
		if (cfi_is_direct(&insn) || insn.reference == CFI_REFERS_TO_ADDRESS)
			cfi_set_marks(map, cfi_target(&insn, at), 0,
				      insn.condition ? CFI_LABEL | CFI_INNER : CFI_LABEL);
	}
}

int cfi_compare_ranges(const void *a, const void *b)
{
	const struct cfi_range *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

void cfi_survey(struct cfi_codemap *map)
{
	guint i;

	g_array_sort(map->ranges, cfi_compare_ranges);
	for (i = 0; i < map->ranges->len; i++)
		survey_range(map, &g_array_index(map->ranges, struct cfi_range, i));
}

void cfi_forget_tries(struct cfi_codemap *map)
{
	u32 page, i;

	for (page = 0; page < map->nr_pages; page++)
		for (i = 0; map->pages[page] && i < CFI_PAGE_BYTES; i++)
			map->pages[page][i] &= ~CFI_TRIES;
}

void cfi_note_entry(struct cfi_codemap *map, u32 offset)
{
	const u32 marks = cfi_marks(map, offset);

	if (!marks || (marks & CFI_ENTRY))
		return;
	*word_at(map, offset) |= CFI_ENTRY | CFI_LABEL;
	g_array_append_val(map->entries, offset);
}

void cfi_settle(struct cfi_codemap *map, u32 offset, u32 size, u32 rule)
{
	u32 i;

	for (i = 0; i < size; i++)
		cfi_set_marks(map, offset + i, ~0U << CFI_MARK_BITS,
			      rule << CFI_MARK_BITS | (i ? CFI_DONE : CFI_DONE | CFI_HEAD));
}

void cfi_note_piece(struct cfi_codemap *map, u32 start, u32 end, u32 owner)
{
	struct cfi_piece piece = { { start, end }, owner }, *last = NULL;

	if (start == end || (cfi_marks(map, start) & CFI_HAS_CFI))
		return;
	if (map->pieces->len)
		last = &g_array_index(map->pieces, struct cfi_piece, map->pieces->len - 1);
	if (last && last->owner == owner && last->range.end == start)
		last->range.end = end;
	else if (map->pieces->len < CFI_MAX_LISTED)
		g_array_append_val(map->pieces, piece);
}

const struct stackprof_rule *cfi_best_rule(const struct cfi_codemap *map, u32 offset)
{
	const u32 marks = cfi_marks(map, offset), number = marks >> CFI_MARK_BITS;

	if (number)
		return g_ptr_array_index(map->compiler->rules, number);
	return !marks || (marks & CFI_HAS_CFI) ? cfi_rule_at(map->compiler, offset) : NULL;
}

void cfi_lay_inferred(struct cfi_codemap *map)
{
	u32 start, end, number;
	guint i;

	for (i = 0; i < map->ranges->len; i++) {
		const struct cfi_range *range = &g_array_index(map->ranges, struct cfi_range, i);

		for (start = range->start; start < range->end; start = end) {
			number = *word_at(map, start) >> CFI_MARK_BITS;
			for (end = start + 1; end < range->end; end++)
				if (*word_at(map, end) >> CFI_MARK_BITS != number)
					break;
			if (number)
				cfi_add_numbered(map->compiler, start, end, number);
		}
	}
	cfi_lay(map->compiler, CFI_OVER);
}
