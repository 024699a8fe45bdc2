// SPDX-License-Identifier: GPL-2.0
/*
 * A file's build id, so that a saved trace can tell it from other builds. Linkers put it
 * in the first page, which the loader has just read. Only the page cache is asked, since
 * a file system can take for ever to answer.
 */
#include <linux/elf.h>
#include <linux/highmem.h>
#include <linux/pagemap.h>

#include "module/object/internal.h"

#define HEAD_BYTES	4096
#define NOTE_OWNER	"GNU"
#define NOTE_BUILD_ID	3

/* A copy, since the file's owner can change the page while it is parsed. */
static union {
	u8 bytes[HEAD_BYTES];
	struct elf32_hdr narrow;
	struct elf64_hdr wide;
} head;

static bool read_head(struct file *file)
{
	struct folio *folio = filemap_get_folio(file->f_mapping, 0);
	bool valid;

	if (IS_ERR_OR_NULL(folio))
		return false;
	valid = folio_test_uptodate(folio);
	if (valid)
		memcpy_from_page(head.bytes, folio_page(folio, 0), 0, HEAD_BYTES);
	folio_put(folio);
	return valid && !memcmp(head.bytes, ELFMAG, SELFMAG);
}

static bool take(void *to, u64 offset, size_t size)
{
	if (offset > HEAD_BYTES - size)
		return false;
	memcpy(to, head.bytes + offset, size);
	return true;
}

/* False past the last program header that is within reach. */
static bool take_segment(unsigned int index, struct elf64_phdr *segment)
{
	struct elf32_phdr narrow;

	if (head.bytes[EI_CLASS] == ELFCLASS64)
		return index < head.wide.e_phnum &&
		       take(segment, head.wide.e_phoff + index * sizeof(*segment),
			    sizeof(*segment));
	if (index >= head.narrow.e_phnum ||
	    !take(&narrow, head.narrow.e_phoff + index * sizeof(narrow), sizeof(narrow)))
		return false;
	segment->p_type = narrow.p_type;
	segment->p_offset = narrow.p_offset;
	segment->p_filesz = narrow.p_filesz;
	return true;
}

static bool search_notes(const struct elf64_phdr *segment, char *text)
{
	u8 id[SP_BUILD_ID_MAX];
	struct {
		struct elf32_note header;
		char owner[sizeof(NOTE_OWNER)];
	} note;
	u64 at = segment->p_offset;

	while (at - segment->p_offset < segment->p_filesz && take(&note, at, sizeof(note))) {
		const u32 size = note.header.n_descsz;

		at += sizeof(note.header) + ALIGN((u64)note.header.n_namesz, 4);
		if (note.header.n_type == NOTE_BUILD_ID &&
		    note.header.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp(note.owner, NOTE_OWNER, sizeof(NOTE_OWNER)) && size <= sizeof(id) &&
		    take(id, at, size)) {
			sprintf(text, "%*phN", (int)size, id);
			return true;
		}
		at += ALIGN((u64)size, 4);
	}
	return false;
}

void sp_object_read_build_id(struct sp_object *object, struct file *file)
{
	struct elf64_phdr segment;
	unsigned int i;

	if (!read_head(file))
		return;
	for (i = 0; take_segment(i, &segment); i++)
		if (segment.p_type == PT_NOTE && search_notes(&segment, object->build_id))
			return;
}
