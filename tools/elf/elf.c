// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/elf/elf.h"

#define MAX_SEGMENTS		65535
#define MAX_NOTE_BYTES		(1 << 20)
#define MAX_DYNAMIC_BYTES	65536
#define MAX_BUILD_ID_BYTES	64

static __attribute__((constructor)) void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

char *elf_build_id_text(const void *bytes, size_t size)
{
	GString *text = g_string_new(NULL);
	size_t i;

	for (i = 0; i < size; i++)
		g_string_append_printf(text, "%02x", ((const u8 *)bytes)[i]);
	return g_string_free(text, FALSE);
}

static char *build_id_in_notes(Elf_Data *notes)
{
	size_t at = 0, name, description;
	GElf_Nhdr note;

	while (notes && (at = gelf_getnote(notes, at, &note, &name, &description))) {
		const char *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) &&
		    note.n_descsz <= MAX_BUILD_ID_BYTES)
			return elf_build_id_text(bytes + description, note.n_descsz);
	}
	return NULL;
}

/* Sections come first: a debug file's program headers describe another file's bytes. */
static char *read_build_id(const struct elf_file *file)
{
	Elf_Scn *section = NULL;
	char *id = NULL;
	GElf_Shdr header;
	size_t i;

	while (!id && (section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    header.sh_size <= MAX_NOTE_BYTES)
			id = build_id_in_notes(elf_getdata(section, NULL));

	for (i = 0; !id && i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		Elf_Type type = segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR;

		if (segment->p_type == PT_NOTE && segment->p_filesz <= MAX_NOTE_BYTES)
			id = build_id_in_notes(elf_getdata_rawchunk(file->elf,
								    (s64)segment->p_offset,
								    segment->p_filesz, type));
	}
	return id ? id : g_strdup("");
}

static void read_segments(struct elf_file *file)
{
	size_t count;

	if (elf_getphdrnum(file->elf, &count) || count > MAX_SEGMENTS)
		return;
	file->segments = g_new0(GElf_Phdr, count);
	while (file->nr_segments < count &&
	       gelf_getphdr(file->elf, (int)file->nr_segments, &file->segments[file->nr_segments]))
		file->nr_segments++;
}

static Elf_Data *read_dynamic(const struct elf_file *file)
{
	const GElf_Phdr *segment = elf_file_segment(file, PT_DYNAMIC);

	return !segment ? NULL :
	       elf_getdata_rawchunk(file->elf, (s64)segment->p_offset,
				    MIN(segment->p_filesz, MAX_DYNAMIC_BYTES), ELF_T_DYN);
}

u64 elf_file_dynamic(const struct elf_file *file, s64 tag)
{
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(file->dynamic, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}

bool elf_file_soname_starts(const struct elf_file *file, const char *prefix)
{
	const u64 offset = elf_file_dynamic(file, DT_SONAME);
	g_autofree char *name = NULL;

	if (!offset)
		return false;
	name = elf_file_read_at(file, elf_file_dynamic(file, DT_STRTAB) + offset, strlen(prefix));
	return name && !memcmp(name, prefix, strlen(prefix));
}

struct elf_file *elf_file_open(int fd, const char *name, GError **error)
{
	struct elf_file *file = g_new0(struct elf_file, 1);
	struct stat status;

	file->name = g_strdup(name);
	file->unpacked = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (file->fd < 0 || fstat(file->fd, &status)) {
		fail_errno(error, "cannot read %s", name);
		goto close_file;
	}
	file->size = status.st_size;
	/* Some file systems count no blocks. */
	file->stored = MIN(file->size, (u64)status.st_blocks * S_BLKSIZE ?: file->size);
	file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF ||
	    !gelf_getehdr(file->elf, &file->header)) {
		fail(error, "%s is not an ELF file", name);
		goto close_file;
	}
	file->word = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	file->big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	read_segments(file);
	file->dynamic = read_dynamic(file);
	file->build_id = read_build_id(file);
	return file;

close_file:
	elf_file_close(file);
	return NULL;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	g_ptr_array_unref(file->unpacked);
	g_free(file->name);
	g_free(file->segments);
	g_free(file->build_id);
	g_free(file);
}

void elf_file_detach(struct elf_file *file)
{
	elf_cntl(file->elf, ELF_C_FDDONE);
	close(file->fd);
	file->fd = -1;
}

/* No rounding to pages: lld and mold put segments with different biases in one page. */
bool elf_file_address(const struct elf_file *file, u64 offset, u64 *address)
{
	bool found = false;
	size_t i;

	for (i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];

		if (segment->p_type != PT_LOAD || offset < segment->p_offset ||
		    offset - segment->p_offset >= segment->p_filesz)
			continue;
		*address = offset - segment->p_offset + segment->p_vaddr;
		found = true;
		if (segment->p_flags & PF_X)
			break;
	}
	return found;
}

const GElf_Phdr *elf_file_segment_at(const struct elf_file *file, u64 address)
{
	size_t i;

	for (i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];

		if (segment->p_type == PT_LOAD && address >= segment->p_vaddr &&
		    address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

bool elf_file_offset(const struct elf_file *file, u64 address, u64 *offset)
{
	const GElf_Phdr *segment = elf_file_segment_at(file, address);

	if (segment)
		*offset = address - segment->p_vaddr + segment->p_offset;
	return segment;
}

const GElf_Phdr *elf_file_segment(const struct elf_file *file, u32 type)
{
	size_t i;

	for (i = 0; i < file->nr_segments; i++)
		if (file->segments[i].p_type == type)
			return &file->segments[i];
	return NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    header->sh_size &&
		    !g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name))
			return section;
	return NULL;
}

bool elf_file_copy(const struct elf_file *file, u64 offset, void *to, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(file->fd, (char *)to + done, size - done,
						       offset + done));

		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

void *elf_file_read(const struct elf_file *file, u64 offset, u64 size)
{
	g_autofree char *bytes = NULL;

	if (offset > file->size || size > file->size - offset || size > G_MAXSSIZE ||
	    !elf_file_may_hold(file, size))
		return NULL;
	bytes = g_try_malloc(size);
	return bytes && elf_file_copy(file, offset, bytes, size) ? g_steal_pointer(&bytes) : NULL;
}

void *elf_file_read_at(const struct elf_file *file, u64 address, u64 size)
{
	u64 offset;

	return elf_file_offset(file, address, &offset) ? elf_file_read(file, offset, size) : NULL;
}

u64 elf_file_number(const struct elf_file *file, const void *bytes, unsigned int size)
{
	unsigned int i;
	u64 value = 0;

	for (i = 0; i < size; i++)
		value = value << 8 | ((const u8 *)bytes)[file->big_endian ? i : size - 1 - i];
	return value;
}
