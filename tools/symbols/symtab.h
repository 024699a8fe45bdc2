/* SPDX-License-Identifier: GPL-2.0 */
/* Ranges of addresses with names: add them in any order, finish, then look up. */
#ifndef _STACKPROF_SYMTAB_H
#define _STACKPROF_SYMTAB_H

#include <glib.h>

#include "tools/base/base.h"

/**
 * struct symbol - a range of code
 * @start: its first address
 * @size: its length
 * @name: must last as long as the table; see symtab_keep()
 * @outer: the table's own: distance back to the symbol that surrounds this one, or 0
 * @rank: among aliases the highest wins, and then the shortest name
 * @open_ended: the true size is unknown and @size is a limit. Such a symbol ends
 *	at the next one, and inside a symbol of known size it is just a label
 */
struct symbol {
	u64 start;
	u64 size;
	const char *name;
	u32 outer;
	u16 rank;
	bool open_ended;
};

struct symtab;

struct symtab *symtab_new(void);
void symtab_free(struct symtab *table);
/* Before the first is added: remember the symbols that share an address. */
void symtab_keep_aliases(struct symtab *table);
void symtab_add(struct symtab *table, const struct symbol *symbol);
/* Adds a range that has no name. */
void symtab_add_range(struct symtab *table, u64 start, u64 size);
/* Returns @block, which came from g_malloc() and is now freed with the table. */
void *symtab_keep(struct symtab *table, void *block, size_t size);
/* Copies all names into the table, so that what they were read from can go. */
void symtab_copy_names(struct symtab *table);
/* More symbols may be added afterwards, if it is then called again. */
void symtab_finish(struct symtab *table);

/* The innermost symbol that holds @address, or NULL. */
const struct symbol *symtab_find(const struct symtab *table, u64 address);
/* The last symbol that starts at or before @address, or NULL. */
const struct symbol *symtab_preceding(const struct symtab *table, u64 address);
/* Those that share the address of @symbol, if there are several; with NULL, all such. */
const struct symbol *symtab_aliases(const struct symtab *table, const struct symbol *symbol,
				    size_t *count);
/* All the symbols in rising order, until the next one is added. */
const struct symbol *symtab_symbols(const struct symtab *table, size_t *count);
size_t symtab_bytes(const struct symtab *table);

#endif /* _STACKPROF_SYMTAB_H */
