/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The function table ("pclntab") of Go 1.18 and later. Go's runtime needs it for
 * its own tracebacks, so stripping leaves it. It is checked as a whole when it is
 * read: a table with one inconsistent entry is not used at all.
 */
#ifndef _STACKPROF_GOPCLNTAB_H
#define _STACKPROF_GOPCLNTAB_H

#include "tools/elf/elf.h"

#define GO_FLAG_TOP_FRAME	0x01
#define GO_FLAG_WRITES_SP	0x02
#define GO_FLAG_ASSEMBLY	0x04

/**
 * struct go_table - a function table that has been checked
 * @file: the file, which must outlast the table
 * @bytes: the table, from its header on
 * @text: the address that the offsets of functions count from
 * @nr_functions: how many it describes; all lie in one executable segment
 * @quantum: the unit, in bytes, of the lengths in &go_function.frame_sizes
 * @flags_offset: where a function's record has its flags, which depends on the version
 * @names: the names of all functions, each ending in a NUL
 * @names_size: bytes in @names
 * @module: the address of the runtime's module data
 * @units: for each compilation unit, the u32 offsets of its files in @files
 * @files: their names, each ending in a NUL. They start where @units end
 * @values: the encoded tables that map a pc to a value
 * @values_size: bytes in @values
 * @functions: the list of functions, followed by their records
 * @functions_size: bytes in @functions
 */
struct go_table {
	const struct elf_file *file;
	u8 *bytes;
	u64 text;
	u32 nr_functions;
	u8 quantum;
	u8 flags_offset;
	const char *names;
	u32 names_size;
	u64 module;
	const u8 *units;
	const char *files;
	const u8 *values;
	u32 values_size;
	const u8 *functions;
	u32 functions_size;
};

/**
 * struct go_function - one entry of the table
 * @start: its link-time address
 * @end: where the next one starts, which can be @start
 * @name: within &go_table.names
 * @flags: GO_FLAG_*
 * @record: the offset of its record in &go_table.functions
 * @frame_sizes: pairs of varints, not checked: a zigzag change to the size, which
 *	starts at -1, and the length of code that it holds for. NULL for C code
 * @frame_sizes_limit: bytes that may be read at @frame_sizes
 */
struct go_function {
	u64 start;
	u64 end;
	const char *name;
	u8 flags;
	u32 record;
	const u8 *frame_sizes;
	u32 frame_sizes_limit;
};

/* Whether Go's linker made any of @file, be its table readable or not. */
bool elf_file_is_go(const struct elf_file *file);

/* NULL if @file has no table, or one that cannot be trusted. */
struct go_table *go_table_read(const struct elf_file *file);
void go_table_free(struct go_table *table);
/* @index is below @table->nr_functions. Addresses rise with it. */
void go_table_function(const struct go_table *table, u32 index, struct go_function *function);
/* False if no function has @address. */
bool go_table_find(const struct go_table *table, u64 address, struct go_function *function);

/* Whether a signal handler fakes calls to it, from any instruction. */
bool go_is_injected(const struct go_function *function);

#endif /* _STACKPROF_GOPCLNTAB_H */
