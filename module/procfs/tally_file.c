// SPDX-License-Identifier: GPL-2.0
/* The histogram and arcs files: all CPUs' counts merged and named, the largest first. */
#include <linux/kallsyms.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "module/object/symbol.h"
#include "module/procfs/procfs.h"
#include "module/sample/tally.h"

static int compare(unsigned long a, unsigned long b)
{
	return (a > b) - (a < b);
}

static int by_key(const void *left, const void *right)
{
	const struct sp_tally_entry *a = left, *b = right;

	return compare(a->address, b->address) ?: compare(a->caller, b->caller);
}

static int by_count(const void *left, const void *right)
{
	const struct sp_tally_entry *a = left, *b = right;

	return compare(b->count, a->count) ?: by_key(a, b);
}

static size_t merge(struct sp_tally_entry *entries, size_t count)
{
	size_t i, merged = 0;

	sort(entries, count, sizeof(*entries), by_key, NULL);
	for (i = 0; i < count; i++) {
		if (merged && !by_key(&entries[merged - 1], &entries[i]))
			entries[merged - 1].count += entries[i].count;
		else
			entries[merged++] = entries[i];
	}
	return merged;
}

static noinline_for_stack unsigned long function_start(unsigned long address)
{
	struct stackprof_symbol symbol = { address, sp_symbols_generation() };

	sp_symbol_find(&symbol);
	return symbol.start ?: address;
}

/* One word, so that the lines split on blanks. */
static void show_name(struct seq_file *out, unsigned long address)
{
	char text[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(text, address);
	*strchrnul(text, ' ') = '\0';
	seq_printf(out, " %s", text);
}

static int show_tally(struct seq_file *out, enum sp_tally_id id)
{
	struct sp_tally_entry *entries;
	size_t i, count;

	entries = sp_tally_collect(id, &count);
	if (!entries)
		return -ENOMEM;

	count = merge(entries, count);
	for (i = 0; id == SP_ARCS && i < count; i++) {
		entries[i].address = function_start(entries[i].address);
		entries[i].caller = function_start(entries[i].caller);
		cond_resched();
	}
	count = merge(entries, count);
	sort(entries, count, sizeof(*entries), by_count, NULL);

	for (i = 0; i < count && !seq_has_overflowed(out); i++) {
		seq_printf(out, "%lu", entries[i].count);
		if (id == SP_ARCS)
			show_name(out, entries[i].caller);
		else
			seq_printf(out, " %0*lx", (int)(2 * sizeof(long)), entries[i].address);
		show_name(out, entries[i].address);
		seq_putc(out, '\n');
		cond_resched();
	}
	kvfree(entries);
	return 0;
}

int sp_histogram_show(struct seq_file *out, const void *data)
{
	return show_tally(out, SP_HISTOGRAM);
}

int sp_histogram_store(const char *text, const void *data)
{
	return sp_tally_command(SP_HISTOGRAM, text);
}

int sp_arcs_show(struct seq_file *out, const void *data)
{
	return show_tally(out, SP_ARCS);
}

int sp_arcs_store(const char *text, const void *data)
{
	return sp_tally_command(SP_ARCS, text);
}

int sp_resolution_show(struct seq_file *out, const void *data)
{
	seq_printf(out, "%u\n", sp_histogram_resolution());
	return 0;
}

int sp_resolution_store(const char *text, const void *data)
{
	unsigned int bytes;

	return kstrtouint(text, 10, &bytes) ? -EINVAL : sp_histogram_set_resolution(bytes);
}
