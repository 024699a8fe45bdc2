// SPDX-License-Identifier: GPL-2.0
/* The index of the CIEs and FDEs in one section. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "tools/cfi/dwarf_frames.h"

/* Compilers write a few; each takes far more memory here than in the file. */
#define MAX_CIES	65536

#define ENCODING_FORMAT	0x0f

u64 cfi_pointer(const struct cfi_section *section, struct cursor *cursor, u8 encoding)
{
	const bool is_signed = encoding & DW_EH_PE_signed;
	unsigned int format = encoding & ENCODING_FORMAT & ~DW_EH_PE_signed;
	unsigned int size = format ? 1U << (format - 1) : section->file->word;
	u64 value = 0;

	if ((encoding & ~ENCODING_FORMAT) == DW_EH_PE_pcrel)
		value = section->address + (cursor->at - section->bytes);
	else if (encoding & ~ENCODING_FORMAT)
		cursor->failed = true;

	if (format == DW_EH_PE_uleb128)
		value += cursor_leb(cursor, is_signed);
	else if (format > DW_EH_PE_udata8)
		cursor->failed = true;
	else
		value += is_signed ? cursor_signed(cursor, size) : cursor_unsigned(cursor, size);

	return section->file->word == sizeof(u32) ? (u32)value : value;
}

static bool read_augmentation(struct cfi_cie *cie, const Dwarf_CIE *entry)
{
	const struct cfi_section *section = cie->section;
	const char *letter = entry->augmentation;
	struct cursor data;

	cie->sized = *letter == 'z';
	if (!cie->sized)
		return !*letter;
	if (entry->augmentation_data_size > entry->initial_instructions - entry->augmentation_data)
		return false;

	data = cfi_cursor(section, entry->augmentation_data - section->bytes,
			  entry->initial_instructions - section->bytes);
	while (*++letter) {
		switch (*letter) {
		case 'R':
			cie->encoding = cursor_byte(&data);
			break;
		case 'P':
			cfi_pointer(section, &data, cursor_byte(&data) & ENCODING_FORMAT);
			break;
		case 'L':
			cursor_byte(&data);
			break;
		case 'S':
			cie->signal = true;
			break;
		case 'B':	/* the key that signs return addresses */
		case 'G':	/* a tagged stack */
			break;
		default:
			return false;
		}
	}
	return !data.failed;
}

static int next_entry(const struct cfi_section *section, u64 place, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	Elf_Data data = { .d_buf = section->bytes, .d_size = section->size };

	*next = (Dwarf_Off)-1;
	if (place >= section->size)
		return 1;
	return dwarf_next_cfi(section->file->header.e_ident, &data, section->is_eh, place, next,
			      entry);
}

static struct cfi_cie *read_cie(const struct cfi_section *section, u64 place)
{
	struct cfi_cie cie = { .section = section, .encoding = DW_EH_PE_absptr };
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (next_entry(section, place, &next, &entry) || !dwarf_cfi_cie_p(&entry) ||
	    entry.cie.return_address_register >= STACKPROF_NR_REGS ||
	    entry.cie.initial_instructions > entry.cie.initial_instructions_end)
		return NULL;

	cie.code_factor = entry.cie.code_alignment_factor;
	cie.data_factor = entry.cie.data_alignment_factor;
	cie.ra = entry.cie.return_address_register;
	if (!read_augmentation(&cie, &entry.cie) ||
	    !cfi_program_initial(&cie, entry.cie.initial_instructions - section->bytes,
				 entry.cie.initial_instructions_end - section->bytes))
		return NULL;
	return g_memdup2(&cie, sizeof(cie));
}

static const struct cfi_cie *find_cie(struct cfi_section *section, u64 place)
{
	void *key = GUINT_TO_POINTER(place), *cie;

	if (place >= section->size)
		return NULL;
	if (g_hash_table_lookup_extended(section->cies, key, NULL, &cie))
		return cie;
	if (g_hash_table_size(section->cies) >= MAX_CIES)
		return NULL;

	cie = read_cie(section, place);
	g_hash_table_insert(section->cies, key, cie);
	return cie;
}

static void add_fde(struct cfi_section *section, const Dwarf_FDE *entry)
{
	struct cursor cursor = cfi_cursor(section, entry->start - section->bytes,
					  entry->end - section->bytes);
	struct cfi_fde fde = { .cie = find_cie(section, entry->CIE_pointer) };
	const GElf_Phdr *segment;
	u64 size, into;

	if (!fde.cie || entry->start > entry->end)
		return;
	fde.address = cfi_pointer(section, &cursor, fde.cie->encoding);
	size = cfi_pointer(section, &cursor, fde.cie->encoding & ENCODING_FORMAT);
	if (fde.cie->sized)
		cursor_block(&cursor);

	/* Linkers leave the entries of discarded functions at address 0. */
	segment = elf_file_segment_at(section->file, fde.address);
	if (cursor.failed || !fde.address || !size || !segment || !(segment->p_flags & PF_X))
		return;
	into = fde.address - segment->p_vaddr;
	if (size > segment->p_filesz - into || size > UINT32_MAX ||
	    segment->p_offset > UINT32_MAX || into > UINT32_MAX ||
	    segment->p_offset + into + size > MIN(section->file->size, UINT32_MAX))
		return;

	fde.offset = segment->p_offset + into;
	fde.size = size;
	fde.program = cursor.at - section->bytes;
	fde.program_end = cursor.end - section->bytes;
	g_array_append_val(section->fdes, fde);
}

static int compare_fdes(const void *a, const void *b)
{
	const struct cfi_fde *left = a, *right = b;

	return (left->offset > right->offset) - (left->offset < right->offset);
}

/* Folded functions leave several entries for the same code. */
static void drop_overlaps(GArray *fdes)
{
	u32 covered = 0;
	guint i, kept = 0;

	for (i = 0; i < fdes->len; i++) {
		const struct cfi_fde *fde = &g_array_index(fdes, struct cfi_fde, i);

		if (fde->offset < covered)
			continue;
		covered = fde->offset + fde->size;
		g_array_index(fdes, struct cfi_fde, kept++) = *fde;
	}
	g_array_set_size(fdes, kept);
}

struct cfi_section *cfi_section_new(const struct elf_file *file, u8 *bytes, u32 size,
				    u64 address, bool is_eh, u32 last_entry)
{
	struct cfi_section *section = g_new(struct cfi_section, 1);
	Dwarf_CFI_Entry entry;
	Dwarf_Off place, next;
	int status;

	*section = (struct cfi_section){
		.file = file,
		.size = size,
		.address = address,
		.is_eh = is_eh,
		.cies = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.fdes = g_array_new(false, false, sizeof(struct cfi_fde)),
	};
	section->bytes = bytes;

	for (place = 0; place < size; place = next) {
		status = next_entry(section, place, &next, &entry);
		if (!status && !dwarf_cfi_cie_p(&entry))
			add_fde(section, &entry.fde);
		/* BOLT puts the entries of the code that it left alone after a terminator. */
		if (status > 0)
			next = place < last_entry ? place + sizeof(u32) : place;
		if (next <= place)
			break;
	}
	g_array_sort(section->fdes, compare_fdes);
	drop_overlaps(section->fdes);
	return section;
}

void cfi_section_free(void *pointer)
{
	struct cfi_section *section = pointer;

	if (!section)
		return;
	g_array_unref(section->fdes);
	g_hash_table_unref(section->cies);
	g_free(section->bytes);
	g_free(section);
}

static int locate_in_fde(const void *key, const void *element)
{
	const struct cfi_fde *fde = element;
	u32 offset = *(const u32 *)key;

	return offset < fde->offset ? -1 : offset - fde->offset >= fde->size;
}

const struct cfi_fde *cfi_section_find(const struct cfi_section *section, u32 offset)
{
	if (!section->fdes->len)
		return NULL;
	return bsearch(&offset, section->fdes->data, section->fdes->len, sizeof(struct cfi_fde),
		       locate_in_fde);
}
