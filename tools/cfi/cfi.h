/* SPDX-License-Identifier: GPL-2.0 */
/* A file's call frame information: compiled to a table, or evaluated as it stands. */
#ifndef _STACKPROF_CFI_H
#define _STACKPROF_CFI_H

#include <glib.h>

#include "module/walker/walk.h"

/* NULL for an ABI that these tools do not know. */
const struct sp_abi *abi_by_id(unsigned int id);

/**
 * cfi_table() - the unwind table of an ELF file, from the cache or compiled into it
 * @fd: the file; it stays the caller's, and its position is not used
 * @path: its name, for messages and for finding its debug file
 * @sysroot: where to look for debug files; NULL for this machine's root
 * @error: set on failure
 *
 * Return: the table, in the file's byte order; NULL if the file neither is nor
 * holds an ELF file, is for an unknown machine or is past a limit.
 */
GBytes *cfi_table(int fd, const char *path, const char *sysroot, GError **error);

struct elf_file;

/* File offsets. */
struct cfi_range {
	u32 start;
	u32 end;
};

/*
 * The functions of @file that have no CFI, as struct cfi_range in rising order. They are found
 * and cached along with its table. @debug is its debug file, or NULL.
 */
GBytes *cfi_functions(const struct elf_file *file, const struct elf_file *debug);

struct cfi_evaluator;

/* Keeps a duplicate of @fd. NULL if the file has no DWARF to evaluate. */
struct cfi_evaluator *cfi_evaluator_new(int fd, const char *path);
void cfi_evaluator_free(struct cfi_evaluator *evaluator);

/* One step, as sp_walk_ops.evaluate defines it, reading through @walk->ops->read. */
int cfi_evaluate(struct cfi_evaluator *evaluator, struct sp_walk *walk, u32 offset);

#endif /* _STACKPROF_CFI_H */
