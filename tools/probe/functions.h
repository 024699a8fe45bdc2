/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of a program or library, as places for probes. */
#ifndef _STACKPROF_PROBE_FUNCTIONS_H
#define _STACKPROF_PROBE_FUNCTIONS_H

#include "tools/elf/elf.h"

/**
 * struct function_symbol - one name of a function
 * @name: as the file has it
 * @offset: in the file, of an instruction that each call runs once
 * @size: of its code; 0 if the file does not say
 * @is_current: no newer version of it need exist
 * @is_indirect: the code only chooses which function will have this name
 */
struct function_symbol {
	const char *name;
	u64 offset;
	u32 size;
	bool is_current;
	bool is_indirect;
};

/* @symbols has each struct function_symbol, and @table their names. */
struct probed_file {
	struct elf_file *elf;
	struct symtab *table;
	GArray *symbols;
};

/* Fails unless this machine can run the code. With @thorough, a debug file is looked for. */
struct probed_file *probed_file_open(int fd, const char *path, bool thorough, GError **error);
void probed_file_close(struct probed_file *file);

/*
 * A new array of the struct function_symbol that match @glob, as the file has them or as the
 * source does. An indirect one is replaced by its choice, where that can be told.
 */
GArray *probed_file_find(const struct probed_file *file, const char *glob);

/* A new array of strings: the names as the source has them. */
GPtrArray *probed_file_names(const struct probed_file *file);

static inline bool is_glob(const char *text)
{
	return strpbrk(text, "*?[");
}

/* Code that a compiler has split off, which is no function to whoever wrote it. */
bool is_part_of_function(const char *name);
/* A copy such as "f.constprop.0" is called in place of "f", and so matches that. */
bool symbol_matches(const char *glob, const char *name);

#endif /* _STACKPROF_PROBE_FUNCTIONS_H */
