// SPDX-License-Identifier: GPL-2.0
/* Finding the CFI of a file, with or without the headers that should lead to it. */
#include <dwarf.h>
#include <string.h>

#include "tools/cfi/dwarf_frames.h"
#include "tools/elf/gopclntab.h"

#define EH_FRAME_HDR_VERSION	1
#define EH_FRAME_HDR_START	12
#define MAX_CANDIDATES		16

static struct cfi_section *eh_frame_at(const struct elf_file *file, u64 address, u64 size,
				       u64 last_entry)
{
	u8 *bytes = size <= CFI_SECTION_MAX ? elf_file_read_at(file, address, size) : NULL;

	return bytes ? cfi_section_new(file, bytes, size, address, true, MIN(last_entry, size)) :
	       NULL;
}

/* An entry of length 0 ends it, somewhere before the end of the segment. */
static struct cfi_section *eh_frame_from(const struct elf_file *file, u64 address, u64 last_entry)
{
	const GElf_Phdr *segment = elf_file_segment_at(file, address);

	if (!segment)
		return NULL;
	return eh_frame_at(file, address,
			   MIN(segment->p_vaddr + segment->p_filesz - address, CFI_SECTION_MAX),
			   last_entry);
}

/* The highest address in the table of a header, if that has the usual form; else 0. */
static u64 last_listed_entry(const struct elf_file *file, const GElf_Phdr *segment)
{
	static const u8 usual[] = { DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const u64 size = MIN(segment->p_filesz, CFI_SECTION_MAX);
	g_autofree u8 *bytes = elf_file_read(file, segment->p_offset, size);
	struct cursor cursor = cursor_over(bytes, size, file->big_endian);
	u64 last = 0;

	if (!cursor_skip(&cursor, EH_FRAME_HDR_START) ||
	    memcmp(bytes + 2, usual, sizeof(usual)) != 0)
		return 0;
	while (cursor_skip(&cursor, sizeof(u32)) && cursor_more(&cursor)) {
		const u64 entry = segment->p_vaddr + cursor_signed(&cursor, sizeof(u32));

		last = MAX(last, entry);
	}
	return last;
}

static struct cfi_section *eh_frame_by_hdr(const struct elf_file *file, const GElf_Phdr *segment)
{
	g_autofree u8 *bytes = elf_file_read(file, segment->p_offset, EH_FRAME_HDR_START);
	struct cfi_section hdr = { .file = file, .bytes = bytes, .address = segment->p_vaddr };
	struct cursor cursor;
	u64 address, last;

	if (!bytes || bytes[0] != EH_FRAME_HDR_VERSION)
		return NULL;
	cursor = cfi_cursor(&hdr, 4, EH_FRAME_HDR_START);
	address = cfi_pointer(&hdr, &cursor, bytes[1]);
	if (cursor.failed)
		return NULL;
	last = last_listed_entry(file, segment);
	return eh_frame_from(file, address, last - MIN(last, address));
}

/* Only the real section has entries whose relative addresses all fall in the code. */
static void search_segment(const struct elf_file *file, const GElf_Phdr *segment,
			   unsigned int *nr_tried, struct cfi_section **best)
{
	static const char cie_start[] = "\0\0\0\0\1z";
	const size_t size = MIN(segment->p_filesz, CFI_SECTION_MAX);
	g_autofree u8 *bytes = elf_file_read(file, segment->p_offset, size);
	size_t from = sizeof(u32);
	const u8 *found;

	while (bytes && from < size && *nr_tried < MAX_CANDIDATES &&
	       (found = memmem(bytes + from, size - from, cie_start, sizeof(cie_start) - 1))) {
		size_t start = found - bytes - sizeof(u32);
		struct cfi_section *section;

		from = found - bytes + 1;
		if (start % sizeof(u32) ||
		    elf_file_number(file, bytes + start, sizeof(u32)) > UINT8_MAX)
			continue;

		++*nr_tried;
		section = eh_frame_from(file, segment->p_vaddr + start, 0);
		if (section && (!*best || section->fdes->len > (*best)->fdes->len)) {
			cfi_section_free(*best);
			*best = section;
		} else {
			cfi_section_free(section);
		}
	}
}

static struct cfi_section *eh_frame_by_search(const struct elf_file *file)
{
	struct cfi_section *best = NULL;
	unsigned int nr_tried = 0;
	size_t i;

	for (i = 0; i < MIN(file->nr_segments, MAX_CANDIDATES); i++)
		if (file->segments[i].p_type == PT_LOAD)
			search_segment(file, &file->segments[i], &nr_tried, &best);
	return best;
}

static struct cfi_section *find_eh_frame(const struct elf_file *file)
{
	const GElf_Phdr *hdr = elf_file_segment(file, PT_GNU_EH_FRAME);
	GElf_Shdr header;

	if (elf_file_section(file, ".eh_frame", &header))
		return eh_frame_at(file, header.sh_addr, header.sh_size, header.sh_size);
	if (hdr)
		return eh_frame_by_hdr(file, hdr);
	return elf_file_section(file, ".text", &header) ? NULL : eh_frame_by_search(file);
}

bool cfi_has_debug_frame(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".debug_frame", &header) ||
	       elf_file_section(file, ".zdebug_frame", &header);
}

static struct cfi_section *read_debug_frame(const struct elf_file *file,
					    const struct elf_file *holder)
{
	GElf_Shdr header;
	Elf_Scn *scn = elf_file_section(holder, ".debug_frame", &header) ?:
		       elf_file_section(holder, ".zdebug_frame", &header);
	Elf_Data *data = NULL;

	if (scn && elf_section_unpacked_size(holder, scn) <= CFI_SECTION_MAX)
		data = elf_section_data(holder, scn);
	if (!data || !data->d_buf || !data->d_size)
		return NULL;
	return cfi_section_new(file, g_memdup2(data->d_buf, data->d_size), data->d_size, 0, false,
			       0);
}

static void add_section(GPtrArray *sections, struct cfi_section *section)
{
	if (section && section->fdes->len)
		g_ptr_array_add(sections, section);
	else
		cfi_section_free(section);
}

GPtrArray *cfi_sections(const struct elf_file *file, const struct elf_file *debug)
{
	GPtrArray *sections = g_ptr_array_new_with_free_func(cfi_section_free);

	add_section(sections, find_eh_frame(file));
	/* Go's .debug_frame hides roots and stack switches. */
	if (!elf_file_is_go(file))
		add_section(sections, read_debug_frame(file, debug ?: file));
	return sections;
}

const struct cfi_fde *cfi_sections_find(const GPtrArray *sections, u32 offset)
{
	const struct cfi_fde *fde = NULL;
	guint i;

	for (i = 0; i < sections->len && !fde; i++)
		fde = cfi_section_find(g_ptr_array_index(sections, i), offset);
	return fde;
}

struct elf_file *cfi_debug_file(const struct elf_file *file, const char *path, const char *sysroot)
{
	struct elf_file *debug;

	if (cfi_has_debug_frame(file))
		return NULL;
	debug = elf_debug_file(file, path, sysroot);
	if (!debug || cfi_has_debug_frame(debug))
		return debug;
	elf_file_close(debug);
	return NULL;
}
