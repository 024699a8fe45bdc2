/* SPDX-License-Identifier: GPL-2.0 */
/* The text of /proc/kallsyms and /proc/modules. */
#ifndef _STACKPROF_KALLSYMS_H
#define _STACKPROF_KALLSYMS_H

#include "tools/symbols/symtab.h"

/**
 * struct kallsyms - one reading of the kernel's symbols
 * @core: the functions of the kernel itself
 * @owners: a struct symtab for each module, "bpf" and the like, by name. Their
 *	symbols are open-ended, and reach at most to the next symbol of any owner
 * @text_start: _stext; failing that, the first function
 * @text_end: _etext; failing that, the end of the last function
 * @word: bytes in an address
 * @hidden: there were symbols, and every address was 0
 */
struct kallsyms {
	struct symtab *core;
	GHashTable *owners;
	u64 text_start;
	u64 text_end;
	u8 word;
	bool hidden;
};

/* How far a function is taken to reach when nothing tells where it ends. */
#define KALLSYMS_DEFAULT_SIZE	4096

/* Frees @text. Skips lines that make no sense. */
struct kallsyms *kallsyms_parse(char *text);
void kallsyms_free(struct kallsyms *kallsyms);

struct module_range {
	u64 start;
	u64 size;
};

/* From a file in the format of /proc/modules; empty if it does not list @name. */
struct module_range module_find_range(const char *path, const char *name);

#endif /* _STACKPROF_KALLSYMS_H */
