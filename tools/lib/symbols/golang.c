// SPDX-License-Identifier: GPL-2.0
/*
 * The table by which Go's runtime names its own functions, and which stripping
 * therefore leaves. Since Go 1.18 it starts with 8 bytes that identify it and then
 * a word for each of enum header_word. The function table holds pairs of 32-bit
 * offsets: of the code from the start of the text, and of a record whose second
 * 32 bits locate the name. One more pair marks the end of the last function.
 */
#include <string.h>

#include "lib/symbols/loaders.h"

#define MAGIC_GO_1_18	0xfffffff0
#define MAGIC_GO_1_20	0xfffffff1
#define IDENT_BYTES	8

enum header_word {
	NR_FUNCTIONS,
	NR_FILES,
	TEXT_START,
	NAMES_OFFSET,
	UNITS_OFFSET,
	FILES_OFFSET,
	PC_TABLES_OFFSET,
	FUNCTIONS_OFFSET,
	NR_HEADER_WORDS
};

struct go_table {
	const struct elf_file *file;
	const u8 *bytes;
	u64 size;
	u64 address;
};

static u64 word_offset(const struct go_table *go, enum header_word index)
{
	return IDENT_BYTES + (u64)index * go->file->word;
}

static u64 header_word(const struct go_table *go, enum header_word index)
{
	return elf_file_number(go->file, go->bytes + word_offset(go, index), go->file->word);
}

/* The 32 bits at @offset in the function table; 0 past the end. */
static u64 function_word(const struct go_table *go, u64 offset)
{
	offset += header_word(go, FUNCTIONS_OFFSET);
	return offset <= go->size - 4 ? elf_file_number(go->file, go->bytes + offset, 4) : 0;
}

static bool has_valid_header(const struct go_table *go)
{
	u32 magic;

	if (go->size < word_offset(go, NR_HEADER_WORDS) || go->bytes[7] != go->file->word)
		return false;
	magic = elf_file_number(go->file, go->bytes, 4);
	return (magic == MAGIC_GO_1_18 || magic == MAGIC_GO_1_20) &&
	       header_word(go, NAMES_OFFSET) < header_word(go, UNITS_OFFSET) &&
	       header_word(go, UNITS_OFFSET) <= header_word(go, FUNCTIONS_OFFSET) &&
	       header_word(go, FUNCTIONS_OFFSET) < go->size &&
	       header_word(go, NR_FUNCTIONS) < (go->size - header_word(go, FUNCTIONS_OFFSET)) / 8;
}

/* 0 if it cannot be known. */
static u64 text_start(const struct go_table *go, const struct dynamic *dynamic)
{
	u64 length = function_word(go, 8 * header_word(go, NR_FUNCTIONS));
	g_autoptr(GArray) relocations = NULL;
	GElf_Shdr text;
	guint i;

	if (header_word(go, TEXT_START))
		return header_word(go, TEXT_START);
	relocations = dynamic_relocations(dynamic, RELOCATIONS_RELATIVE);
	for (i = 0; i < relocations->len; i++) {
		const struct relocation *found = &g_array_index(relocations, struct relocation, i);

		if (found->slot == go->address + word_offset(go, TEXT_START))
			return found->addend;
	}
	/* Without the word, .text will do only if it has no room for any C code. */
	if (elf_file_section(go->file, ".text", &text) && text.sh_size - length < text.sh_addralign)
		return text.sh_addr;
	return 0;
}

static void add_functions(struct symtab *table, const struct go_table *go, u64 text)
{
	u64 names_size = header_word(go, UNITS_OFFSET) - header_word(go, NAMES_OFFSET);
	char *names = g_memdup2(go->bytes + header_word(go, NAMES_OFFSET), names_size);
	u64 i, count = header_word(go, NR_FUNCTIONS);

	names[names_size - 1] = '\0';
	symtab_keep(table, names, names_size);
	for (i = 0; i < count; i++) {
		u64 start = function_word(go, 8 * i), end = function_word(go, 8 * i + 8);
		u64 name = function_word(go, function_word(go, 8 * i + 4) + 4);
		struct symbol symbol = { text + start, end - start, .rank = RANK_DERIVED };

		if (start >= end || name >= names_size || !is_code(go->file, symbol.start))
			continue;
		symbol.name = names + name;
		if (*symbol.name)
			symtab_add(table, &symbol);
	}
}

static bool search(struct symtab *table, const struct dynamic *dynamic, u64 address, u64 size)
{
	const struct elf_file *file = dynamic->file;
	g_autofree u8 *bytes = elf_file_read_at(file, address, size);
	u64 at;

	for (at = -address % file->word; bytes && at < size; at += file->word) {
		struct go_table go = { file, bytes + at, size - at, address + at };
		u64 text = has_valid_header(&go) ? text_start(&go, dynamic) : 0;

		if (text) {
			add_functions(table, &go, text);
			return true;
		}
	}
	return false;
}

static bool has_go_note(const struct elf_file *file)
{
	size_t i;

	for (i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		size_t size = MIN(segment->p_filesz, 1024);
		g_autofree u8 *notes = NULL;

		if (segment->p_type == PT_NOTE)
			notes = elf_file_read(file, segment->p_offset, size);
		if (notes && memmem(notes, size, "Go\0\0", 4))
			return true;
	}
	return false;
}

void load_go_functions(struct symtab *table, const struct dynamic *dynamic)
{
	const struct elf_file *file = dynamic->file;
	GElf_Shdr header;
	size_t i;

	if (elf_file_section(file, ".gopclntab", &header)) {
		search(table, dynamic, header.sh_addr, header.sh_size);
		return;
	}
	/* In a position-independent program the table is somewhere among the data. */
	if (!elf_file_section(file, ".go.buildinfo", &header) && !has_go_note(file))
		return;
	for (i = 0; i < file->nr_segments; i++)
		if (file->segments[i].p_type == PT_LOAD &&
		    search(table, dynamic, file->segments[i].p_vaddr, file->segments[i].p_filesz))
			return;
}
