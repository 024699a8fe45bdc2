// SPDX-License-Identifier: GPL-2.0
/* The code of a file that has no rules, and the functions in it that the file exports. */
#include "tools/cfi/codemap.h"

#define MAX_PARTS	256
#define MAX_SEARCHED	(1U << 30)

static void open_between(struct cfi_codemap *map, u64 start, u64 size, u64 *left)
{
	const struct cfi_compiler *compiler = map->compiler;
	const u64 limit = MIN(compiler->file->size, UINT32_MAX);
	u32 at, end, gap_end;

	if (start >= limit || !elf_file_may_hold(compiler->file, size))
		return;
	end = start + MIN(MIN(size, *left), limit - start);
	*left -= end - start;
	for (at = start; cfi_next_gap(compiler, &at, &gap_end) && at < end; at = gap_end) {
		gap_end = MIN(gap_end, end);
		/* Most gaps are nothing else, and would cost a page each. */
		cfi_open(map, cfi_skip_padding(compiler->decoder, at, gap_end), gap_end, 0);
	}
}

/* Sections are better, since some linkers put constants in the segment of the code. */
void cfi_open_gaps(struct cfi_codemap *map)
{
	const struct elf_file *file = map->compiler->file;
	unsigned int nr_parts = 0;
	Elf_Scn *section = NULL;
	u64 left = MIN(file->size, MAX_SEARCHED);
	GElf_Shdr header;
	size_t i;

	while (nr_parts < MAX_PARTS && (section = elf_nextscn(file->elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    (header.sh_flags & SHF_EXECINSTR)) {
			open_between(map, header.sh_offset, header.sh_size, &left);
			nr_parts++;
		}
	}
	for (i = 0; !nr_parts && i < MIN(file->nr_segments, MAX_PARTS); i++)
		if (file->segments[i].p_type == PT_LOAD && (file->segments[i].p_flags & PF_X))
			open_between(map, file->segments[i].p_offset, file->segments[i].p_filesz,
				     &left);
}

/* Other symbols include labels and the cold parts of functions, and stripping removes them. */
void cfi_note_exported(struct cfi_codemap *map)
{
	const struct elf_file *file = map->compiler->file;
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".dynsym", &header);
	Elf_Data *symbols = section ? elf_section_data(file, section) : NULL;
	GElf_Sym symbol;
	u64 offset;
	int i;

	for (i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
		    elf_file_offset(file, symbol.st_value, &offset) && offset < UINT32_MAX &&
		    !(cfi_marks(map, offset) & CFI_HAS_CFI))
			cfi_note_entry(map, offset);
}
