/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts that the module gathers itself, in the built-in session: a histogram of
 * kernel pcs, and the caller-callee arcs of kernel stacks. Each CPU has a table
 * of fixed size; what does not fit is counted as overflow.
 */
#ifndef _STACKPROF_TALLY_H
#define _STACKPROF_TALLY_H

#include <linux/seq_file.h>

enum sp_tally_id {
	SP_HISTOGRAM,
	SP_ARCS,
	SP_NR_TALLIES
};

/* The histogram has no callers. */
struct sp_tally_entry {
	unsigned long address;
	unsigned long caller;
	unsigned long count;
};

/* In a sample's interrupt, under RCU. */
void sp_tallies_add(const u64 *frames, u32 nr_frames);

/* The rest may sleep. */
int sp_tally_command(enum sp_tally_id id, const char *command);
int sp_histogram_set_resolution(unsigned int bytes);
unsigned int sp_histogram_resolution(void);

/* All CPUs' entries, unmerged, for kvfree(). */
struct sp_tally_entry *sp_tally_collect(enum sp_tally_id id, size_t *count);

void sp_tallies_show_stats(struct seq_file *out);
void sp_tallies_exit(void);

#endif /* _STACKPROF_TALLY_H */
