// SPDX-License-Identifier: GPL-2.0
/* Names for code that has no symbol, from where it jumps to or what jumps to it. */
#include <string.h>

#include "tools/symbols/arch/arch.h"
#include "tools/symbols/loaders.h"

/* The longest bare jump, with a landing pad before it. */
#define MAX_JUMP_BYTES	9

struct plt_search {
	const struct dynamic *dynamic;
	const struct code_reader *reader;
	struct symtab *table;
	GArray *lazy;		/* RELOCATIONS_PLT */
	GHashTable *by_slot;	/* of struct relocation */
	GArray *found;		/* of struct symbol */
};

static u8 *read_code(const struct elf_file *file, u64 address, u64 size)
{
	u8 *bytes = elf_file_read_at(file, address, size);

	if (!bytes)
		return NULL;
	bytes = g_realloc_n(bytes, size + CODE_LOOKAHEAD, 1);
	memset(bytes + size, 0, CODE_LOOKAHEAD);
	return bytes;
}

static void add_found(struct symtab *table, GArray *found)
{
	guint i;

	for (i = 0; i < found->len; i++)
		symtab_add(table, &g_array_index(found, struct symbol, i));
	symtab_finish(table);
}

static const char *stub_target(const struct plt_search *search, const struct plt_stub *stub)
{
	const struct relocation *relocation = NULL;
	const struct symbol *ifunc;

	if (stub->slot)
		relocation = g_hash_table_lookup(search->by_slot, &stub->slot);
	else if (stub->relocation < search->lazy->len)
		relocation = &g_array_index(search->lazy, struct relocation, stub->relocation);
	if (!relocation)
		return NULL;
	if (relocation->symbol)
		return dynamic_symbol_name(search->dynamic, relocation->symbol);
	ifunc = symtab_find(search->table, relocation->addend);
	return ifunc && ifunc->start == relocation->addend ? ifunc->name : NULL;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): clang 14 does not see g_autofree. */
static void search_code(struct plt_search *search, u64 start, u64 size)
{
	g_autofree u8 *bytes = read_code(search->dynamic->file, start, size);
	struct code code = {
		.file = search->dynamic->file,
		.got = elf_file_dynamic(search->dynamic->file, DT_PLTGOT),
	};
	struct symbol *last = NULL;
	u64 at;

	for (at = 0; bytes && at < size; at += search->reader->stub_alignment) {
		struct symbol symbol = { .start = start + at, .rank = RANK_DERIVED };
		struct plt_stub stub = {};
		const char *target;
		char *name;

		code.bytes = bytes + at;
		code.address = symbol.start;
		if (!search->reader->plt_stub(&code, &stub))
			continue;
		/* No entry is shorter than 8 bytes: this is the last one, past its landing pad. */
		if (last && symbol.start - last->start < 8)
			continue;
		if (last)
			last->size = MIN(last->size, symbol.start - last->start);
		target = stub_target(search, &stub);
		if (!target)
			continue;
		name = g_strconcat(target, "@plt", NULL);
		symbol.name = symtab_keep(search->table, name, strlen(name));
		symbol.size = MIN(stub.size, size - at);
		g_array_append_val(search->found, symbol);
		last = &g_array_index(search->found, struct symbol, search->found->len - 1);
	}
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

static void index_slots(struct plt_search *search, GArray *relocations)
{
	guint i;

	for (i = 0; i < relocations->len; i++) {
		struct relocation *relocation = &g_array_index(relocations, struct relocation, i);

		g_hash_table_insert(search->by_slot, &relocation->slot, relocation);
	}
}

static void search_sections(struct plt_search *search)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	g_autoptr(GArray) others = dynamic_relocations(search->dynamic, RELOCATIONS_SYMBOLIC);
	GElf_Shdr header;
	size_t i;

	index_slots(search, others);
	for (i = 0; i < ARRAY_SIZE(names); i++)
		if (elf_file_section(search->dynamic->file, names[i], &header))
			search_code(search, header.sh_addr, header.sh_size);
}

/* All the code can be searched, since nothing but its stub jumps through a PLT slot. */
static void search_segments(struct plt_search *search)
{
	const struct elf_file *file = search->dynamic->file;
	size_t i;

	for (i = 0; search->lazy->len && i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		u64 skipped = -segment->p_vaddr % search->reader->stub_alignment;

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
			search_code(search, segment->p_vaddr + skipped,
				    segment->p_filesz - skipped);
	}
}

void load_plt_stubs(struct symtab *table, const struct dynamic *dynamic)
{
	g_autoptr(GHashTable) by_slot = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	g_autoptr(GArray) lazy = dynamic_relocations(dynamic, RELOCATIONS_PLT);
	struct plt_search search = {
		dynamic, code_reader_for(dynamic->file), table, lazy, by_slot, found
	};
	GElf_Shdr header;

	if (!search.reader)
		return;
	index_slots(&search, lazy);
	if (elf_file_section(dynamic->file, ".text", &header))
		search_sections(&search);
	else
		search_segments(&search);
	add_found(table, found);
}

void load_jump_targets(struct symtab *table, const struct symtab *ranges,
		       const struct elf_file *file)
{
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	const struct code_reader *reader = code_reader_for(file);
	size_t i, count;
	const struct symbol *symbols = symtab_symbols(table, &count);

	for (i = 0; reader && reader->jump_target && i < count; i++) {
		struct symbol target = symbols[i];
		g_autofree u8 *bytes = NULL;
		const struct symbol *range;

		if (target.size <= MAX_JUMP_BYTES)
			bytes = read_code(file, target.start, target.size);
		if (!bytes)
			continue;
		target.start = reader->jump_target(&(struct code){ file, bytes, target.start, 0 });
		range = symtab_find(ranges, target.start);
		if (!range || range->start != target.start || symtab_find(table, target.start))
			continue;
		target.size = range->size;
		g_array_append_val(found, target);
	}
	add_found(table, found);
}
