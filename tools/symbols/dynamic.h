/* SPDX-License-Identifier: GPL-2.0 */
/* A file's dynamic symbols and relocations, found as ld.so does: without section headers. */
#ifndef _STACKPROF_DYNAMIC_H
#define _STACKPROF_DYNAMIC_H

#include "tools/elf/elf.h"
#include "tools/symbols/symtab.h"

/**
 * struct dynamic - what PT_DYNAMIC points at; all empty for a static file
 * @file: the file
 * @symbols: the symbol table, or NULL
 * @versions: its version numbers, or NULL
 * @strings: its names, with a NUL after the last
 * @strings_size: bytes in @strings
 */
struct dynamic {
	const struct elf_file *file;
	Elf_Data *symbols;
	Elf_Data *versions;
	const char *strings;
	size_t strings_size;
};

/**
 * struct relocation - a word that is filled in at run time
 * @slot: its address
 * @symbol: index of the dynamic symbol that it is bound to, or 0
 * @addend: without a symbol, a link-time address: the value, or that of an ifunc resolver
 */
struct relocation {
	u64 slot;
	u32 symbol;
	u64 addend;
};

enum relocation_set {
	RELOCATIONS_PLT,	/* in the order in which lazy binding counts them */
	RELOCATIONS_SYMBOLIC,	/* the others, less the relative ones that lead the table */
};

/* The strings go to @keeper; the rest lasts as long as @file. */
void dynamic_read(struct dynamic *dynamic, const struct elf_file *file, struct symtab *keeper);
/* NULL if there is no such symbol, or it has no name. */
const char *dynamic_symbol_name(const struct dynamic *dynamic, u32 index);
/* A new array of struct relocation. */
GArray *dynamic_relocations(const struct dynamic *dynamic, enum relocation_set set);

#endif /* _STACKPROF_DYNAMIC_H */
