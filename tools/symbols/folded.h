/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions with the same code, of which the linker kept one copy. Their symbols look like
 * aliases. Only debug information tells that each was defined by itself.
 */
#ifndef _STACKPROF_FOLDED_H
#define _STACKPROF_FOLDED_H

#include "tools/symbols/source.h"
#include "tools/symbols/symtab.h"

struct folded;

/* Whether @file was made by a linker that can fold. */
bool linker_can_fold(const struct elf_file *file);

/* Both must outlast the result, and @symbols must have kept its aliases. */
struct folded *folded_new(const struct symtab *symbols, struct source_info *source);
void folded_free(struct folded *folded);

/* A name for all that share @symbol's code, which lasts as long as @folded; NULL if it is alone. */
const char *folded_name(struct folded *folded, const struct symbol *symbol);

#endif /* _STACKPROF_FOLDED_H */
