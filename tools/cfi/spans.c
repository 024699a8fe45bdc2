// SPDX-License-Identifier: GPL-2.0
/* The rules of a table in the making, and the ranges of code that they hold for. */
#include "tools/cfi/compiler.h"
#include "tools/cfi/insn.h"

#define MAX_RULES		(STACKPROF_ROW_RULE_MASK + 1)
/* Far above any real PLT, and still well under a second. */
#define PLT_BUDGET		(1U << 21)
#define NEARBY_SPANS		16

static guint hash_rule(const void *rule)
{
	u32 words[sizeof(struct stackprof_rule) / sizeof(u32)], hash = 0;
	size_t i;

	memcpy(words, rule, sizeof(words));
	for (i = 0; i < ARRAY_SIZE(words); i++)
		hash = (hash + words[i]) * 0x9e3779b1;
	return hash ^ hash >> 15;
}

static gboolean rules_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct stackprof_rule));
}

u32 cfi_rule_number(struct cfi_compiler *compiler, const struct stackprof_rule *rule)
{
	void *number, *copy;

	if (g_hash_table_lookup_extended(compiler->rule_numbers, rule, NULL, &number))
		return GPOINTER_TO_UINT(number);
	if (compiler->rules->len == MAX_RULES) {
		compiler->too_large = true;
		return 0;
	}

	copy = g_memdup2(rule, sizeof(*rule));
	g_hash_table_insert(compiler->rule_numbers, copy, GUINT_TO_POINTER(compiler->rules->len));
	g_ptr_array_add(compiler->rules, copy);
	return compiler->rules->len - 1;
}

static GArray *spans_new(guint room)
{
	return g_array_sized_new(false, false, sizeof(struct cfi_span), room);
}

void cfi_compiler_init(struct cfi_compiler *compiler, const struct elf_file *file)
{
	*compiler = (struct cfi_compiler){
		.file = file,
		.arch = cfi_arch_of(file),
		.rules = g_ptr_array_new_with_free_func(g_free),
		.rule_numbers = g_hash_table_new(hash_rule, rules_equal),
		.spans = spans_new(0),
		.pending = spans_new(0),
		.budget = PLT_BUDGET,
		.functions = g_array_new(false, false, sizeof(struct cfi_range)),
	};
	cfi_rule_number(compiler, &(struct stackprof_rule){ .kind = STACKPROF_RULE_NONE });
}

void cfi_compiler_release(struct cfi_compiler *compiler)
{
	g_clear_pointer(&compiler->sections, g_ptr_array_unref);
	g_hash_table_unref(compiler->rule_numbers);
	g_ptr_array_unref(compiler->rules);
	g_array_unref(compiler->spans);
	g_array_unref(compiler->pending);
	g_array_unref(compiler->functions);
	cfi_decoder_free(compiler->decoder);
}

static struct cfi_span *span_at(const GArray *spans, guint index)
{
	return &g_array_index(spans, struct cfi_span, index);
}

void cfi_add_numbered(struct cfi_compiler *compiler, u64 start, u64 end, u32 rule)
{
	GArray *pending = compiler->pending;
	struct cfi_span *last = pending->len ? span_at(pending, pending->len - 1) : NULL;
	struct cfi_span span = { .start = start, .end = end, .rule = rule };

	if (start >= end || end > MIN(compiler->file->size, UINT32_MAX))
		return;

	if (last && last->end == start && last->rule == span.rule)
		last->end = end;
	else if (pending->len < CFI_MAX_SPANS)
		g_array_append_val(pending, span);
	else
		compiler->too_large = true;
}

void cfi_add(struct cfi_compiler *compiler, u64 start, u64 end, const struct stackprof_rule *rule)
{
	if (start < end)
		cfi_add_numbered(compiler, start, end, cfi_rule_number(compiler, rule));
}

static int compare_spans(const void *a, const void *b)
{
	const struct cfi_span *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

static void put_in_order(GArray *spans)
{
	guint i, kept = 0;
	u32 covered = 0;

	for (i = 1; i < spans->len; i++)
		if (span_at(spans, i)->start < span_at(spans, i - 1)->end)
			break;
	if (i >= spans->len)
		return;

	g_array_sort(spans, compare_spans);
	for (i = 0; i < spans->len; i++) {
		struct cfi_span span = *span_at(spans, i);

		if (span.end <= covered)
			continue;
		span.start = MAX(span.start, covered);
		covered = span.end;
		*span_at(spans, kept++) = span;
	}
	g_array_set_size(spans, kept);
}

static guint search(const GArray *spans, u32 offset, guint low, guint high)
{
	while (low < high) {
		guint middle = (low + high) / 2;

		if (span_at(spans, middle)->end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The index of the first span that ends after @offset. */
static guint first_after(const GArray *spans, u32 offset)
{
	return search(spans, offset, 0, spans->len);
}

static void copy_between(GArray *to, const GArray *from, u32 start, u32 end)
{
	guint first, last;

	if (start == end)
		return;
	first = first_after(from, start);
	last = first_after(from, end);
	if (last < from->len && span_at(from, last)->start < end)
		last++;
	if (first == last)
		return;

	g_array_append_vals(to, span_at(from, first), last - first);
	span_at(to, to->len - (last - first))->start = MAX(span_at(from, first)->start, start);
	span_at(to, to->len - 1)->end = MIN(span_at(from, last - 1)->end, end);
}

/* Both work in time that follows the length of @few, but for copying. */
static void lay_over(GArray *to, const GArray *many, const GArray *few)
{
	u32 done = 0;
	guint i;

	for (i = 0; i < few->len; i++) {
		copy_between(to, many, done, span_at(few, i)->start);
		g_array_append_vals(to, span_at(few, i), 1);
		done = span_at(few, i)->end;
	}
	copy_between(to, many, done, UINT32_MAX);
}

static GArray *parts_in_gaps(const GArray *many, const GArray *few)
{
	GArray *parts = spans_new(few->len);
	guint i, next;

	for (i = 0; i < few->len; i++) {
		struct cfi_span part = *span_at(few, i);
		const u32 end = part.end;

		for (next = first_after(many, part.start); part.start < end; next++) {
			part.end = next < many->len ? MIN(span_at(many, next)->start, end) : end;
			if (part.start < part.end)
				g_array_append_val(parts, part);
			part.start = next < many->len ? span_at(many, next)->end : end;
		}
	}
	return parts;
}

void cfi_lay(struct cfi_compiler *compiler, enum cfi_layer layer)
{
	g_autoptr(GArray) old = NULL;
	g_autoptr(GArray) new = NULL;
	g_autoptr(GArray) parts = NULL;

	if (!compiler->pending->len)
		return;
	old = compiler->spans;
	new = compiler->pending;
	compiler->pending = spans_new(0);
	put_in_order(new);
	if (!old->len) {
		compiler->spans = g_steal_pointer(&new);
		return;
	}

	if (layer == CFI_UNDER)
		parts = parts_in_gaps(old, new);
	compiler->spans = spans_new(old->len + 2 * new->len);
	lay_over(compiler->spans, old, parts ?: new);
}

static const struct stackprof_rule *rule_in(const struct cfi_compiler *compiler, guint index,
					    u32 offset)
{
	if (index == compiler->spans->len || span_at(compiler->spans, index)->start > offset ||
	    !span_at(compiler->spans, index)->rule)
		return NULL;
	return g_ptr_array_index(compiler->rules, span_at(compiler->spans, index)->rule);
}

const struct stackprof_rule *cfi_rule_at(const struct cfi_compiler *compiler, u32 offset)
{
	return rule_in(compiler, first_after(compiler->spans, offset), offset);
}

const struct stackprof_rule *cfi_rule_near(const struct cfi_compiler *compiler, u32 offset,
					   guint index)
{
	const GArray *spans = compiler->spans;
	const guint low = index - MIN(index, NEARBY_SPANS);
	const guint high = MIN(index + NEARBY_SPANS, spans->len - 1);

	if (offset < span_at(spans, low)->start || offset >= span_at(spans, high)->end)
		return cfi_rule_at(compiler, offset);
	return rule_in(compiler, search(spans, offset, low, high), offset);
}

bool cfi_next_gap(const struct cfi_compiler *compiler, u32 *start, u32 *end)
{
	const GArray *spans = compiler->spans;
	guint index = first_after(spans, *start);

	for (; index < spans->len && span_at(spans, index)->start <= *start; index++)
		*start = span_at(spans, index)->end;
	*end = index < spans->len ? span_at(spans, index)->start : UINT32_MAX;
	return *start < *end;
}
