// SPDX-License-Identifier: GPL-2.0
/* Writing spans as the table that uapi/table.h describes. */
#include "tools/cfi/compiler.h"

#define PAGE_OFFSET_MASK	((1U << STACKPROF_TABLE_PAGE_SHIFT) - 1)

struct writer {
	struct stackprof_table *table;
	u32 *pages;
	u32 *rows;
	u32 nr_pages_started;
	u32 rule;
};

static void start_pages(struct writer *writer, u32 count)
{
	while (writer->nr_pages_started < count)
		writer->pages[writer->nr_pages_started++] = writer->table->nr_rows;
}

static void write_row(struct writer *writer, u32 offset, u32 rule)
{
	struct stackprof_table *table = writer->table;

	if (rule == writer->rule)
		return;
	start_pages(writer, (offset >> STACKPROF_TABLE_PAGE_SHIFT) - table->first_page + 1);
	offset &= PAGE_OFFSET_MASK;
	writer->rows[table->nr_rows++] = offset << STACKPROF_ROW_RULE_BITS | rule;
	writer->rule = rule;
}

GBytes *cfi_emit(const struct cfi_compiler *compiler)
{
	const struct cfi_span *spans = (const struct cfi_span *)compiler->spans->data;
	const size_t nr_spans = compiler->spans->len;
	struct stackprof_table header = {
		.magic = STACKPROF_TABLE_MAGIC,
		.version = STACKPROF_TABLE_VERSION,
		.abi = compiler->arch->id,
		.nr_rules = compiler->rules->len,
	};
	const size_t rules_size = header.nr_rules * sizeof(struct stackprof_rule);
	struct writer writer = {};
	struct stackprof_rule *rules;
	size_t i, size;

	if (compiler->too_large)
		return NULL;
	if (nr_spans) {
		header.first_page = spans[0].start >> STACKPROF_TABLE_PAGE_SHIFT;
		header.nr_pages = (spans[nr_spans - 1].end >> STACKPROF_TABLE_PAGE_SHIFT) -
				  header.first_page + 1;
	}

	/* At most, a gap follows each span. */
	size = sizeof(header) + (header.nr_pages + 1 + 2 * nr_spans) * sizeof(u32) + rules_size;
	writer.table = g_malloc(size);
	*writer.table = header;
	writer.pages = (u32 *)(writer.table + 1);
	writer.rows = writer.pages + header.nr_pages + 1;

	for (i = 0; i < nr_spans; i++) {
		write_row(&writer, spans[i].start, spans[i].rule);
		if (i + 1 == nr_spans || spans[i + 1].start != spans[i].end)
			write_row(&writer, spans[i].end, 0);
	}
	start_pages(&writer, header.nr_pages + 1);

	rules = (struct stackprof_rule *)(writer.rows + writer.table->nr_rows);
	for (i = 0; i < header.nr_rules; i++)
		memcpy(&rules[i], g_ptr_array_index(compiler->rules, i), sizeof(*rules));

	size = (char *)rules - (char *)writer.table + rules_size;
	if (size <= STACKPROF_TABLE_MAX_SIZE)
		return g_bytes_new_take(g_realloc(writer.table, size), size);
	g_free(writer.table);
	return NULL;
}

static void swap_words(void *start, size_t count)
{
	u32 *word = start;

	for (; count; count--, word++)
		*word = __builtin_bswap32(*word);
}

GBytes *cfi_swap(GBytes *bytes)
{
	size_t size;
	struct stackprof_table *table = g_bytes_unref_to_data(bytes, &size);
	const size_t nr_words = (size_t)table->nr_pages + 1 + table->nr_rows;
	struct stackprof_rule *rules = (struct stackprof_rule *)((u32 *)(table + 1) + nr_words);
	u32 i;

	for (i = 0; i < table->nr_rules; i++) {
		rules[i].cfa_addend = (s16)__builtin_bswap16(rules[i].cfa_addend);
		swap_words(&rules[i].cfa_offset, 1);
		swap_words(rules[i].saved, STACKPROF_NR_SLOTS);
	}
	swap_words(table + 1, nr_words);
	swap_words(&table->magic, 1);
	table->version = __builtin_bswap16(table->version);
	table->abi = __builtin_bswap16(table->abi);
	swap_words(&table->first_page, 1);
	swap_words(&table->nr_pages, 1);
	swap_words(&table->nr_rows, 1);
	swap_words(&table->nr_rules, 1);
	return g_bytes_new_take(table, size);
}
