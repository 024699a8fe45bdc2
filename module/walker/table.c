// SPDX-License-Identifier: GPL-2.0
/* Validation and search of the tables that uapi/table.h describes. */
#include "module/walker/step.h"

#define PAGE_OFFSET_MASK	((1U << STACKPROF_TABLE_PAGE_SHIFT) - 1)
#define MAX_PAGES		(1U << (32 - STACKPROF_TABLE_PAGE_SHIFT))

const struct stackprof_rule sp_no_rule = { .kind = STACKPROF_RULE_NONE };

static const u32 *table_pages(const struct stackprof_table *table)
{
	return (const u32 *)(table + 1);
}

static const u32 *table_rows(const struct stackprof_table *table)
{
	return table_pages(table) + table->nr_pages + 1;
}

static const struct stackprof_rule *table_rules(const struct stackprof_table *table)
{
	return (const struct stackprof_rule *)(table_rows(table) + table->nr_rows);
}

const struct stackprof_rule *sp_table_find(const struct stackprof_table *table, u32 offset)
{
	u32 page = (offset >> STACKPROF_TABLE_PAGE_SHIFT) - table->first_page;
	u32 key = (offset & PAGE_OFFSET_MASK) << STACKPROF_ROW_RULE_BITS | STACKPROF_ROW_RULE_MASK;
	const u32 *rows = table_rows(table);
	u32 low, high;

	if (page >= table->nr_pages)
		return &sp_no_rule;

	low = table_pages(table)[page];
	high = table_pages(table)[page + 1];
	while (low < high) {
		u32 middle = (low + high) / 2;

		if (rows[middle] <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &table_rules(table)[rows[low - 1] & STACKPROF_ROW_RULE_MASK] : &sp_no_rule;
}

const struct stackprof_rule *sp_rule_at(const struct sp_mapping *mapping, u64 address)
{
	if (!mapping->table)
		return &sp_no_rule;
	return sp_table_find(mapping->table, sp_file_offset(mapping, address));
}

static bool rule_is_valid(const struct stackprof_rule *rule)
{
	unsigned int slot;

	if (rule->kind >= STACKPROF_NR_RULE_KINDS || (rule->flags & ~STACKPROF_RULE_FLAGS) ||
	    rule->cfa_reg >= STACKPROF_NR_REGS)
		return false;

	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++) {
		if (rule->where[slot] >= STACKPROF_NR_WHERES)
			return false;
		if (rule->where[slot] == STACKPROF_WHERE_REG &&
		    (u32)rule->saved[slot] >= STACKPROF_NR_REGS)
			return false;
	}
	return true;
}

static const char *check_rows(const struct stackprof_table *table)
{
	const u32 *pages = table_pages(table);
	const u32 *rows = table_rows(table);
	u32 page, row;

	if (pages[0] || pages[table->nr_pages] != table->nr_rows)
		return "the pages do not cover the rows";

	for (page = 0; page < table->nr_pages; page++) {
		if (pages[page] > pages[page + 1] || pages[page + 1] > table->nr_rows)
			return "the pages are out of order";

		for (row = pages[page]; row < pages[page + 1]; row++) {
			if ((rows[row] & STACKPROF_ROW_RULE_MASK) >= table->nr_rules)
				return "a row names a rule that is not there";
			if (row > pages[page] &&
			    rows[row] <= (rows[row - 1] | STACKPROF_ROW_RULE_MASK))
				return "the rows are out of order";
		}
	}
	return NULL;
}

const char *sp_table_check(const struct stackprof_table *table, size_t size)
{
	u64 spare;
	u32 i;

	if (size > STACKPROF_TABLE_MAX_SIZE)
		return "it is too large";
	if (size < sizeof(*table) || table->magic != STACKPROF_TABLE_MAGIC)
		return "it is not an unwind table in this machine's byte order";
	if (table->version != STACKPROF_TABLE_VERSION)
		return "it has another version";
	if (table->abi >= STACKPROF_NR_ABIS)
		return "its ABI is unknown";
	if ((u64)table->first_page + table->nr_pages > MAX_PAGES)
		return "it reaches past 4 GiB";
	spare = size - sizeof(*table) - ((u64)table->nr_pages + 1 + table->nr_rows) * sizeof(u32) -
		(u64)table->nr_rules * sizeof(struct stackprof_rule);
	if (spare && spare != sizeof(struct stackprof_origin))
		return "its size does not match its header";

	for (i = 0; i < table->nr_rules; i++)
		if (!rule_is_valid(&table_rules(table)[i]))
			return "a rule is invalid";
	return check_rows(table);
}
