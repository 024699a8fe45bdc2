// SPDX-License-Identifier: GPL-2.0
#include "tools/symbols/dynamic.h"

static Elf_Data *data_at(const struct elf_file *file, u64 address, u64 size, Elf_Type type)
{
	u64 offset;

	if (!address || !size || size > file->size || !elf_file_offset(file, address, &offset))
		return NULL;
	if (!elf_file_may_hold(file, size))
		return NULL;
	return elf_getdata_rawchunk(file->elf, (s64)offset, size, type);
}

static size_t entry_size(const struct elf_file *file, Elf_Type type)
{
	return gelf_fsize(file->elf, type, 1, EV_CURRENT);
}

/* 0 if it cannot be read. */
static u64 number_at(const struct elf_file *file, u64 address, unsigned int size)
{
	g_autofree void *bytes = elf_file_read_at(file, address, size);

	return bytes ? elf_file_number(file, bytes, size) : 0;
}

/* The last symbol ends the chain of the highest bucket. */
static u64 count_by_gnu_hash(const struct elf_file *file, u64 table)
{
	u64 nr_buckets = number_at(file, table, 4);
	u64 first_hashed = number_at(file, table + 4, 4);
	u64 buckets_at = table + 16 + number_at(file, table + 8, 4) * file->word;
	u64 chains_at = buckets_at + 4 * nr_buckets;
	g_autofree u8 *buckets = elf_file_read_at(file, buckets_at, 4 * nr_buckets);
	u64 i, hash, last = 0;

	for (i = 0; buckets && i < nr_buckets; i++)
		last = MAX(last, elf_file_number(file, buckets + 4 * i, 4));
	if (!last || last < first_hashed)
		return first_hashed;
	do {
		hash = number_at(file, chains_at + 4 * (last++ - first_hashed), 4);
	} while (hash && !(hash & 1));
	return last;
}

static u64 count_symbols(const struct elf_file *file)
{
	u64 gnu_hash = elf_file_dynamic(file, DT_GNU_HASH);
	u64 hash = elf_file_dynamic(file, DT_HASH);
	GElf_Shdr header;
	unsigned int width;

	if (elf_file_section(file, ".dynsym", &header))
		return header.sh_size / entry_size(file, ELF_T_SYM);
	if (gnu_hash)
		return count_by_gnu_hash(file, gnu_hash);
	/* There is always a bucket, so a count of 0 is the top half of a 64-bit entry. */
	width = number_at(file, hash, 4) ? 4 : 8;
	return hash ? number_at(file, hash + width, width) : 0;
}

void dynamic_read(struct dynamic *dynamic, const struct elf_file *file, struct symtab *keeper)
{
	u64 count, size;
	char *strings;

	*dynamic = (struct dynamic){ .file = file };
	size = elf_file_dynamic(file, DT_STRSZ);
	strings = elf_file_read_at(file, elf_file_dynamic(file, DT_STRTAB), size);
	if (!strings)
		return;
	strings[size - 1] = '\0';
	dynamic->strings = symtab_keep(keeper, strings, size);
	dynamic->strings_size = size;

	count = count_symbols(file);
	dynamic->symbols = data_at(file, elf_file_dynamic(file, DT_SYMTAB),
				   count * entry_size(file, ELF_T_SYM), ELF_T_SYM);
	dynamic->versions = data_at(file, elf_file_dynamic(file, DT_VERSYM),
				    count * sizeof(GElf_Versym), ELF_T_HALF);
}

const char *dynamic_symbol_name(const struct dynamic *dynamic, u32 index)
{
	const struct elf_file *file = dynamic->file;
	u64 name;

	/* Read by itself: the hash tables do not always tell how many imports there are. */
	name = number_at(file, elf_file_dynamic(file, DT_SYMTAB) +
			       (u64)index * entry_size(file, ELF_T_SYM), sizeof(GElf_Word));
	return name && name < dynamic->strings_size ? dynamic->strings + name : NULL;
}

static void append_relocations(GArray *all, const struct elf_file *file, u64 address, u64 size,
			       Elf_Type type)
{
	Elf_Data *data = data_at(file, address, size, type);
	GElf_Rela rela;
	GElf_Rel rel;
	int i;

	for (i = 0; type == ELF_T_RELA && gelf_getrela(data, i, &rela); i++) {
		struct relocation found = { rela.r_offset, GELF_R_SYM(rela.r_info), rela.r_addend };

		g_array_append_val(all, found);
	}
	for (i = 0; type == ELF_T_REL && gelf_getrel(data, i, &rel); i++) {
		struct relocation found = { rel.r_offset, GELF_R_SYM(rel.r_info), 0 };

		if (!found.symbol)
			found.addend = number_at(file, found.slot, file->word);
		g_array_append_val(all, found);
	}
}

/* A static program applies its own ifunc relocations, which only the sections show. */
static void append_sections(GArray *all, const struct elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
			append_relocations(all, file, header.sh_addr, header.sh_size,
					   header.sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL);
}

GArray *dynamic_relocations(const struct dynamic *dynamic, enum relocation_set set)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct relocation));
	const struct elf_file *file = dynamic->file;
	bool rela = elf_file_dynamic(file, DT_RELA) || elf_file_dynamic(file, DT_PLTREL) == DT_RELA;
	Elf_Type type = rela ? ELF_T_RELA : ELF_T_REL;
	u64 skipped;

	if (set == RELOCATIONS_PLT) {
		append_relocations(all, file, elf_file_dynamic(file, DT_JMPREL),
				   elf_file_dynamic(file, DT_PLTRELSZ), type);
		return all;
	}
	if (!file->dynamic) {
		append_sections(all, file);
		return all;
	}
	skipped = elf_file_dynamic(file, rela ? DT_RELACOUNT : DT_RELCOUNT) *
		  entry_size(file, type);
	append_relocations(all, file, elf_file_dynamic(file, rela ? DT_RELA : DT_REL) + skipped,
			   elf_file_dynamic(file, rela ? DT_RELASZ : DT_RELSZ) - skipped, type);
	return all;
}
