// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tools/symbols/demangle.h"
#include "tools/symbols/folded.h"

#define MAX_COMMENT_BYTES	65536
#define MAX_SHOWN		4

/**
 * struct folded - for one file
 * @symbols: its symbols
 * @source: its debug information
 * @defined: "ADDRESS NAME" for each definition of a name that has aliases; NULL until needed
 * @aliased: while that is filled, the set of those names
 * @names: the results, by symbol
 */
struct folded {
	const struct symtab *symbols;
	struct source_info *source;
	GHashTable *defined;
	GHashTable *aliased;
	GHashTable *names;
};

bool linker_can_fold(const struct elf_file *file)
{
	g_autofree char *comment = NULL;
	GElf_Shdr header;

	if (elf_file_section(file, ".note.gnu.gold-version", &header))
		return true;
	if (elf_file_section(file, ".comment", &header) && header.sh_size <= MAX_COMMENT_BYTES)
		comment = elf_file_read(file, header.sh_offset, header.sh_size);
	return comment && (memmem(comment, header.sh_size, "LLD ", strlen("LLD ")) ||
			   memmem(comment, header.sh_size, "mold ", strlen("mold ")));
}

struct folded *folded_new(const struct symtab *symbols, struct source_info *source)
{
	struct folded *folded = g_new0(struct folded, 1);

	folded->symbols = symbols;
	folded->source = source;
	folded->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return folded;
}

void folded_free(struct folded *folded)
{
	if (!folded)
		return;
	g_clear_pointer(&folded->defined, g_hash_table_unref);
	g_hash_table_unref(folded->names);
	g_free(folded);
}

static char *key_of(u64 address, const char *name)
{
	return g_strdup_printf("%llx %s", address, name);
}

static void note_definition(void *context, const char *name, u64 address)
{
	struct folded *folded = context;

	if (g_hash_table_contains(folded->aliased, name))
		g_hash_table_add(folded->defined, key_of(address, name));
}

static void find_definitions(struct folded *folded)
{
	size_t count;
	const struct symbol *aliases = symtab_aliases(folded->symbols, NULL, &count);

	folded->defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	folded->aliased = g_hash_table_new(g_str_hash, g_str_equal);
	while (count--)
		g_hash_table_add(folded->aliased, (void *)aliases[count].name);
	source_info_definitions(folded->source, note_definition, folded);
	g_clear_pointer(&folded->aliased, g_hash_table_unref);
}

/* gold gives each the address of the copy that it kept; lld and mold give the others none. */
static bool is_defined(struct folded *folded, const struct symbol *alias)
{
	g_autofree char *here = key_of(alias->start, alias->name);
	g_autofree char *nowhere = key_of(0, alias->name);

	if (!folded->defined)
		find_definitions(folded);
	return g_hash_table_contains(folded->defined, here) ||
	       g_hash_table_contains(folded->defined, nowhere);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Overloads, and the variants of a constructor, count as one. */
static GPtrArray *distinct_names(struct folded *folded, const struct symbol *symbol, bool defined)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	size_t i, count;
	const struct symbol *aliases = symtab_aliases(folded->symbols, symbol, &count);

	for (i = 0; i < count; i++) {
		char *name;

		if (defined && !is_defined(folded, &aliases[i]))
			continue;
		name = demangle(aliases[i].name) ?: g_strdup(aliases[i].name);
		if (g_hash_table_contains(seen, name)) {
			g_free(name);
		} else {
			g_hash_table_add(seen, name);
			g_ptr_array_add(names, name);
		}
	}
	g_ptr_array_sort(names, compare_names);
	return names;
}

static char *make_name(struct folded *folded, const struct symbol *symbol)
{
	g_autoptr(GPtrArray) all = distinct_names(folded, symbol, false);
	g_autoptr(GPtrArray) names = all->len > 1 ? distinct_names(folded, symbol, true) : NULL;
	GString *text;
	guint i;

	if (!names || names->len < 2)
		return NULL;
	text = g_string_new(NULL);
	for (i = 0; i < MIN(names->len, MAX_SHOWN); i++)
		g_string_append_printf(text, "%s%s", i ? " | " : "", (char *)names->pdata[i]);
	if (i < names->len)
		g_string_append_printf(text, " | %u more", names->len - i);
	return g_string_free(g_string_append(text, " [folded]"), FALSE);
}

const char *folded_name(struct folded *folded, const struct symbol *symbol)
{
	void *name;

	if (!g_hash_table_lookup_extended(folded->names, symbol, NULL, &name)) {
		name = make_name(folded, symbol);
		g_hash_table_insert(folded->names, (void *)symbol, name);
	}
	return name;
}
