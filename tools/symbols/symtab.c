// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "tools/symbols/symtab.h"

struct symtab {
	struct symbol *symbols;
	size_t count;
	size_t room;
	bool unsorted;
	GArray *aliases;
	GPtrArray *blocks;
	size_t block_bytes;
};

struct symtab *symtab_new(void)
{
	struct symtab *table = g_new0(struct symtab, 1);

	table->blocks = g_ptr_array_new_with_free_func(g_free);
	return table;
}

void symtab_free(struct symtab *table)
{
	if (!table)
		return;
	g_ptr_array_unref(table->blocks);
	g_clear_pointer(&table->aliases, g_array_unref);
	g_free(table->symbols);
	g_free(table);
}

void symtab_keep_aliases(struct symtab *table)
{
	table->aliases = g_array_new(FALSE, FALSE, sizeof(struct symbol));
}

void symtab_add(struct symtab *table, const struct symbol *symbol)
{
	if (table->count == table->room) {
		table->room = MAX(16, 2 * table->room);
		table->symbols = g_renew(struct symbol, table->symbols, table->room);
	}
	if (table->count && symbol->start < table->symbols[table->count - 1].start)
		table->unsorted = true;
	table->symbols[table->count++] = *symbol;
}

void symtab_add_range(struct symtab *table, u64 start, u64 size)
{
	symtab_add(table, &(struct symbol){ .start = start, .size = size, .name = "" });
}

void *symtab_keep(struct symtab *table, void *block, size_t size)
{
	g_ptr_array_add(table->blocks, block);
	table->block_bytes += size;
	return block;
}

void symtab_copy_names(struct symtab *table)
{
	size_t i, size = 0;
	char *next;

	for (i = 0; i < table->count; i++)
		size += strlen(table->symbols[i].name) + 1;
	next = symtab_keep(table, g_malloc(size), size);
	for (i = 0; i < table->count; i++) {
		const char *name = table->symbols[i].name;

		table->symbols[i].name = next;
		next = stpcpy(next, name) + 1;
	}
}

static int compare_starts(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static bool is_better_alias(const struct symbol *a, const struct symbol *b)
{
	size_t length_a, length_b;

	if (a->open_ended != b->open_ended)
		return b->open_ended;
	if (a->rank != b->rank)
		return a->rank > b->rank;
	length_a = strlen(a->name);
	length_b = strlen(b->name);
	if (length_a != length_b)
		return length_a < length_b;
	return strcmp(a->name, b->name) < 0;
}

/* Folds the aliases from *@index on into one, and steps past them. */
static struct symbol merge_aliases(const struct symtab *table, size_t *index)
{
	struct symbol best = table->symbols[*index];
	u64 size = best.open_ended ? 0 : best.size;

	while (++*index < table->count && table->symbols[*index].start == best.start) {
		const struct symbol *alias = &table->symbols[*index];

		if (!alias->open_ended)
			size = MAX(size, alias->size);
		if (is_better_alias(alias, &best))
			best = *alias;
	}
	if (!best.open_ended)
		best.size = size;
	else if (*index < table->count)
		best.size = MIN(best.size, table->symbols[*index].start - best.start);
	return best;
}

static const struct symbol *innermost(const struct symbol *symbol, u64 address)
{
	while (symbol && address - symbol->start >= symbol->size)
		symbol = symbol->outer ? symbol - symbol->outer : NULL;
	return symbol;
}

void symtab_finish(struct symtab *table)
{
	size_t index = 0, kept = 0;

	if (table->unsorted)
		qsort(table->symbols, table->count, sizeof(struct symbol), compare_starts);
	while (index < table->count) {
		const size_t first = index;
		struct symbol symbol = merge_aliases(table, &index);
		const struct symbol *outer = NULL;

		if (table->aliases && index - first > 1)
			g_array_append_vals(table->aliases, &table->symbols[first], index - first);
		if (kept)
			outer = innermost(&table->symbols[kept - 1], symbol.start);
		if (outer && symbol.open_ended)
			continue;
		symbol.outer = outer ? &table->symbols[kept] - outer : 0;
		table->symbols[kept++] = symbol;
	}
	if (table->aliases)
		g_array_sort(table->aliases, compare_starts);
	table->symbols = g_renew(struct symbol, table->symbols, kept);
	table->count = kept;
	table->room = kept;
	table->unsorted = false;
}

/* How many start at or before @address. */
static size_t count_up_to(const struct symbol *symbols, size_t count, u64 address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct symbol *symtab_preceding(const struct symtab *table, u64 address)
{
	const size_t count = count_up_to(table->symbols, table->count, address);

	return count ? &table->symbols[count - 1] : NULL;
}

const struct symbol *symtab_aliases(const struct symtab *table, const struct symbol *symbol,
				    size_t *count)
{
	const struct symbol *all = (const struct symbol *)table->aliases->data;
	size_t first;

	*count = table->aliases->len;
	if (!symbol || !*count)
		return all;
	first = symbol->start ? count_up_to(all, *count, symbol->start - 1) : 0;
	*count = count_up_to(all, *count, symbol->start) - first;
	return all + first;
}

const struct symbol *symtab_find(const struct symtab *table, u64 address)
{
	return innermost(symtab_preceding(table, address), address);
}

const struct symbol *symtab_symbols(const struct symtab *table, size_t *count)
{
	*count = table->count;
	return table->symbols;
}

size_t symtab_bytes(const struct symtab *table)
{
	return (table->room + (table->aliases ? table->aliases->len : 0)) * sizeof(struct symbol) +
	       table->block_bytes;
}
