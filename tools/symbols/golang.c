// SPDX-License-Identifier: GPL-2.0
/* Names from the table by which Go's runtime names its own functions. */
#include "tools/elf/gopclntab.h"
#include "tools/symbols/loaders.h"

void load_go_functions(struct symtab *table, const struct elf_file *file)
{
	struct go_table *go = go_table_read(file);
	struct go_function function;
	const char *names;
	u32 i;

	if (!go)
		return;
	names = symtab_keep(table, g_memdup2(go->names, go->names_size), go->names_size);
	for (i = 0; i < go->nr_functions; i++) {
		struct symbol symbol = { .rank = RANK_DERIVED };

		go_table_function(go, i, &function);
		symbol.start = function.start;
		symbol.size = function.end - function.start;
		symbol.name = names + (function.name - go->names);
		if (symbol.size && *symbol.name)
			symtab_add(table, &symbol);
	}
	go_table_free(go);
}
