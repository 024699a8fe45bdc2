// SPDX-License-Identifier: GPL-2.0
/* Some linkers give a pointer's value only in its relocation, and leave 0 in its place. */
#include "tools/elf/elf.h"

#define MAX_TABLE_BYTES		(64U << 20)

/**
 * struct relocator - the state of one call of elf_file_relocate()
 * @file: the file
 * @symbols: its dynamic symbols, read when the first is needed
 * @symbols_size: bytes in @symbols
 * @symbols_read: the read has been tried
 */
struct relocator {
	const struct elf_file *file;
	u8 *symbols;
	u64 symbols_size;
	bool symbols_read;
};

/* No tag gives the size of the symbol table, so this reads to the end of its segment. */
static void read_symbols(struct relocator *relocator)
{
	const u64 start = elf_file_dynamic(relocator->file, DT_SYMTAB);
	const GElf_Phdr *segment = elf_file_segment_at(relocator->file, start);

	relocator->symbols_read = true;
	if (!start || !segment)
		return;
	relocator->symbols_size = MIN(segment->p_vaddr + segment->p_filesz - start,
				      MAX_TABLE_BYTES);
	relocator->symbols = elf_file_read_at(relocator->file, start, relocator->symbols_size);
}

/* 0 unless the file itself defines the symbol. */
static u64 symbol_value(struct relocator *relocator, u64 index)
{
	const struct elf_file *file = relocator->file;
	const bool wide = file->word == sizeof(u64);
	const u64 size = wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	const size_t value = wide ? offsetof(Elf64_Sym, st_value) : offsetof(Elf32_Sym, st_value);
	const size_t section = wide ? offsetof(Elf64_Sym, st_shndx) : offsetof(Elf32_Sym, st_shndx);
	const u8 *symbol;

	if (!relocator->symbols_read)
		read_symbols(relocator);
	if (!relocator->symbols || index >= relocator->symbols_size / size)
		return 0;
	symbol = relocator->symbols + index * size;
	if (elf_file_number(file, symbol + section, sizeof(GElf_Section)) == SHN_UNDEF)
		return 0;
	return elf_file_number(file, symbol + value, file->word);
}

static void store_word(const struct elf_file *file, u8 *to, u64 value)
{
	unsigned int i;

	for (i = 0; i < file->word; i++, value >>= 8)
		to[file->big_endian ? file->word - 1 - i : i] = value;
}

static void apply(struct relocator *relocator, u64 address, u8 *bytes, u64 size)
{
	const struct elf_file *file = relocator->file;
	const bool rela = elf_file_dynamic(file, DT_RELA);
	const u64 word = file->word, entry_size = (rela ? 3 : 2) * word;
	const u64 start = elf_file_dynamic(file, rela ? DT_RELA : DT_REL);
	const u64 claimed = elf_file_dynamic(file, rela ? DT_RELASZ : DT_RELSZ);
	const u64 length = MIN(claimed, MAX_TABLE_BYTES);
	g_autofree u8 *table = elf_file_read_at(file, start, length);
	u64 at;

	for (at = 0; table && at + entry_size <= length; at += entry_size) {
		const u64 slot = elf_file_number(file, table + at, word) - address;
		u64 info, symbol, addend, base;

		if (slot >= size || size - slot < word)
			continue;
		info = elf_file_number(file, table + at + word, word);
		symbol = word == sizeof(u64) ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
		addend = elf_file_number(file, rela ? table + at + 2 * word : bytes + slot, word);
		base = symbol ? symbol_value(relocator, symbol) : 0;
		store_word(file, bytes + slot, symbol && !base ? 0 : base + addend);
	}
}

void elf_file_relocate(const struct elf_file *file, u64 address, void *bytes, u64 size)
{
	struct relocator relocator = { .file = file };

	apply(&relocator, address, bytes, size);
	g_free(relocator.symbols);
}
