/* SPDX-License-Identifier: GPL-2.0 */
/* A file that may be a language runtime: its symbols, and the initial values of its globals. */
#ifndef _STACKPROF_RUNTIME_FILE_H
#define _STACKPROF_RUNTIME_FILE_H

#include "tools/symbols/dynamic.h"
#include "uapi/runtime.h"

/**
 * struct runtime_file - see above
 * @elf: the file
 * @abi: enum stackprof_abi; STACKPROF_ABI_NONE unless it is one that runtimes are walked on
 * @keeper: has the strings of @dynamic
 * @dynamic: what it exports
 * @symbols: GElf_Sym by name, once one is asked for
 */
struct runtime_file {
	struct elf_file *elf;
	u8 abi;
	struct symtab *keeper;
	struct dynamic dynamic;
	GHashTable *symbols;
};

/* NULL unless it is ELF. */
struct runtime_file *runtime_file_open(int fd, const char *path);
void runtime_file_close(struct runtime_file *file);

/* Whether it defines @name. This is quick for a file that does not even mention it. */
bool runtime_file_has(struct runtime_file *file, const char *name);

/* Of those that it exports or, in a static program, of all. NULL if there is none. */
const GElf_Sym *runtime_symbol(struct runtime_file *file, const char *name);
/* Any one whose name starts with @prefix. */
const GElf_Sym *runtime_symbol_like(struct runtime_file *file, const char *prefix);
/* Searches the symbols that it does not export too, if it has kept them. */
bool runtime_local_symbol(struct runtime_file *file, const char *name, GElf_Sym *symbol);

/* The address of a symbol, or 0. */
u64 runtime_address(struct runtime_file *file, const char *name);
/* The number of @size bytes at @address; 0 if the file does not hold it. */
u64 runtime_number(const struct runtime_file *file, u64 address, unsigned int size);

/* The bytes of the file that lie at these addresses; none if they are not in it. */
struct stackprof_extent runtime_extent(const struct runtime_file *file, u64 address, u64 size);

/* Fails, with an error about @name, unless the file is for x86-64 or arm64. */
bool runtime_needs_frame_records(const struct runtime_file *file, const char *name, GError **error);

#endif /* _STACKPROF_RUNTIME_FILE_H */
