/* SPDX-License-Identifier: GPL-2.0 */
/* Split DWARF: a file has a skeleton of each unit, and the rest is in a .dwo file or a package. */
#ifndef _STACKPROF_SPLIT_H
#define _STACKPROF_SPLIT_H

#include "tools/elf/elf.h"
#include "tools/symbols/dies.h"

struct split_units;

/**
 * split_units_new() - prepare to find the units of one file
 * @file: has the skeletons, and must outlast the result
 * @path: of the program or library; its package is that with ".dwp"
 * @roots: where paths are looked up, in turn; NULL stands for this machine's
 * @nr_roots: 1 or 2
 */
struct split_units *split_units_new(const struct elf_file *file, const char *path,
				    const char *const *roots, unsigned int nr_roots);
void split_units_free(struct split_units *units);
u64 split_units_bytes(const struct split_units *units);

/*
 * The unit that belongs to @skeleton, read at the first call; NULL if it is missing or of another
 * build. Its ranges are relative to the skeleton's low_pc, unless they set a base of their own.
 */
Dwarf_Die *split_units_find(struct split_units *units, Dwarf_Die *skeleton);

#endif /* _STACKPROF_SPLIT_H */
