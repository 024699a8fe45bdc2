/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a worker lists the mappings for a spill, a library may have been swapped for
 * another by then. So the interrupt notes which files the spill's words point into, as
 * the present pages tell it, and the worker leaves out any mapping that disagrees.
 */
#ifndef _STACKPROF_WITNESS_H
#define _STACKPROF_WITNESS_H

#include <linux/mm_types.h>

struct sp_walk;

#define SP_MAX_SEEN_FILES	40
#define SP_RECENT_PAGES		32

/* From @low to @high, a file was mapped at @bias plus its offsets. @inode is only compared. */
struct sp_seen_file {
	const struct inode *inode;
	u64 ino;
	unsigned long bias;
	unsigned long low;
	unsigned long high;
};

struct sp_seen_files {
	unsigned int count;
	struct sp_seen_file files[SP_MAX_SEEN_FILES];
};

/* The search of one spill. @recent saves looking a page up again. */
struct sp_witnesses {
	struct sp_seen_files files;
	const struct sp_walk *walk;
	unsigned long recent[SP_RECENT_PAGES];
};

/* In the sample's interrupt: start with the registers of @walk, then give the stack's bytes. */
void sp_witnesses_start(struct sp_witnesses *witnesses, const struct sp_walk *walk);
void sp_witnesses_search(struct sp_witnesses *witnesses, const void *bytes, size_t size);

void sp_seen_files_merge(struct sp_seen_files *to, const struct sp_seen_files *from);

/* With the mmap lock: whether something other than @vma was seen where that is now. */
bool sp_seen_files_contradict(const struct sp_seen_files *seen, const struct vm_area_struct *vma);

#endif /* _STACKPROF_WITNESS_H */
