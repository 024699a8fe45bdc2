// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "module/sample/tally.h"
#include "uapi/frame.h"

#define ENTRY_BITS	13
#define NR_ENTRIES	BIT(ENTRY_BITS)
#define MAX_PROBES	16

struct tally_table {
	unsigned long overflow;
	struct sp_tally_entry entries[NR_ENTRIES];
};

/* @tables, one for each possible CPU, stay as long as they may hold counts. */
struct tally {
	const char *name;
	bool on;
	struct tally_table **tables;
};

static DEFINE_MUTEX(tally_lock);
static unsigned int resolution __read_mostly = 16;
static struct tally tallies[SP_NR_TALLIES] __read_mostly = {
	[SP_HISTOGRAM] = { "histogram" },
	[SP_ARCS] = { "arcs" },
};

static void add(struct tally *tally, unsigned long address, unsigned long caller)
{
	struct tally_table *table = tally->tables[smp_processor_id()];
	const unsigned int home = hash_long(address ^ caller << 11, ENTRY_BITS);
	unsigned int probe;

	for (probe = 0; probe < MAX_PROBES; probe++) {
		struct sp_tally_entry *entry = &table->entries[(home + probe) % NR_ENTRIES];

		if (!entry->count) {
			entry->address = address;
			entry->caller = caller;
		} else if (entry->address != address || entry->caller != caller) {
			continue;
		}
		/* Pairs with sp_tally_collect(). */
		smp_store_release(&entry->count, entry->count + 1);
		return;
	}
	WRITE_ONCE(table->overflow, table->overflow + 1);
}

/* An address that is sure to lie in the frame's function. */
static unsigned long inside(u64 frame)
{
	return stackprof_frame_address(frame) -
	       !(stackprof_frame_flags(frame) & STACKPROF_FRAME_EXACT);
}

static bool is_on(struct tally *tally)
{
	/* Pairs with turn_on(). */
	return smp_load_acquire(&tally->on);
}

void sp_tallies_add(const u64 *frames, u32 nr_frames)
{
	u32 i;

	if (is_on(&tallies[SP_HISTOGRAM]))
		add(&tallies[SP_HISTOGRAM], round_down(inside(frames[0]), resolution), 0);
	if (!is_on(&tallies[SP_ARCS]))
		return;

	/* The files have no way to mark a guess. */
	for (i = 1; i < nr_frames; i++)
		if (!((stackprof_frame_flags(frames[i - 1]) | stackprof_frame_flags(frames[i])) &
		      STACKPROF_FRAME_GUESS))
			add(&tallies[SP_ARCS], inside(frames[i - 1]), inside(frames[i]));
}

static void free_tables(struct tally *tally)
{
	unsigned int cpu;

	if (!tally->tables)
		return;
	for_each_possible_cpu(cpu)
		kvfree(tally->tables[cpu]);
	kfree(tally->tables);
	tally->tables = NULL;
}

static int alloc_tables(struct tally *tally)
{
	unsigned int cpu;

	tally->tables = kcalloc(nr_cpu_ids, sizeof(*tally->tables), GFP_KERNEL);
	if (!tally->tables)
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		tally->tables[cpu] = kvzalloc_node(sizeof(*tally->tables[cpu]), GFP_KERNEL,
						   cpu_to_node(cpu));
		if (!tally->tables[cpu]) {
			free_tables(tally);
			return -ENOMEM;
		}
	}
	return 0;
}

static int turn_on(struct tally *tally)
{
	int err = tally->tables ? 0 : alloc_tables(tally);

	/* Pairs with is_on(). */
	smp_store_release(&tally->on, !err);
	return err;
}

/* On return no sample is using the tables. */
static void turn_off(struct tally *tally)
{
	if (!tally->on)
		return;
	WRITE_ONCE(tally->on, false);
	synchronize_rcu();
}

/* Counts in buckets of different sizes must not mix, so a new size comes with a reset. */
static int reset(struct tally *tally, unsigned int new_resolution)
{
	const bool was_on = tally->on;
	unsigned int cpu;

	turn_off(tally);
	resolution = new_resolution;
	if (!was_on) {
		free_tables(tally);
		return 0;
	}
	for_each_possible_cpu(cpu)
		memset(tally->tables[cpu], 0, sizeof(struct tally_table));
	return turn_on(tally);
}

int sp_tally_command(enum sp_tally_id id, const char *command)
{
	int err = 0;

	mutex_lock(&tally_lock);
	if (!strcmp(command, "on"))
		err = turn_on(&tallies[id]);
	else if (!strcmp(command, "off"))
		turn_off(&tallies[id]);
	else if (!strcmp(command, "reset"))
		err = reset(&tallies[id], resolution);
	else
		err = -EINVAL;
	mutex_unlock(&tally_lock);
	return err;
}

int sp_histogram_set_resolution(unsigned int bytes)
{
	int err = 0;

	if (!is_power_of_2(bytes) || bytes > SZ_1M)
		return -EINVAL;

	mutex_lock(&tally_lock);
	if (bytes != resolution)
		err = reset(&tallies[SP_HISTOGRAM], bytes);
	mutex_unlock(&tally_lock);
	return err;
}

unsigned int sp_histogram_resolution(void)
{
	return READ_ONCE(resolution);
}

static size_t copy_entries(const struct tally_table *table, struct sp_tally_entry *to)
{
	size_t count = 0;
	unsigned int i;

	for (i = 0; i < NR_ENTRIES; i++)
		/* Pairs with add(). */
		if (smp_load_acquire(&table->entries[i].count))
			/* Only the count can still change. */
			to[count++] = data_race(table->entries[i]);
	return count;
}

struct sp_tally_entry *sp_tally_collect(enum sp_tally_id id, size_t *count)
{
	struct sp_tally_entry *entries;
	unsigned int cpu;
	size_t found = 0;

	entries = kvmalloc_array(num_possible_cpus(), sizeof(*entries) << ENTRY_BITS, GFP_KERNEL);

	mutex_lock(&tally_lock);
	if (entries && tallies[id].tables)
		for_each_possible_cpu(cpu)
			found += copy_entries(tallies[id].tables[cpu], entries + found);
	mutex_unlock(&tally_lock);
	*count = found;
	return entries;
}

void sp_tallies_show_stats(struct seq_file *out)
{
	struct tally *tally;
	unsigned int cpu;

	mutex_lock(&tally_lock);
	for (tally = tallies; tally < tallies + SP_NR_TALLIES; tally++) {
		unsigned long overflow = 0;

		if (tally->tables)
			for_each_possible_cpu(cpu)
				overflow += READ_ONCE(tally->tables[cpu]->overflow);
		seq_printf(out, "%s_overflow %lu\n", tally->name, overflow);
	}
	mutex_unlock(&tally_lock);
}

void sp_tallies_exit(void)
{
	free_tables(&tallies[SP_HISTOGRAM]);
	free_tables(&tallies[SP_ARCS]);
}
