// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/elf/archive.h"
#include "tools/elf/cache.h"

#define PAGE_BYTES	4096U
#define MAX_SEARCHED	(1U << 30)
#define MAX_MEMBERS	256
#define MAX_HEADERS	(64U << 10)

/* A zip archive has this before each member, then the name, then padding of up to 64 KiB. */
#define ZIP_MAGIC	"PK\3\4"
#define ZIP_NAME_SIZE	26
#define ZIP_EXTRA_SIZE	28
#define ZIP_HEADER	30
#define ZIP_REACH	(ZIP_HEADER + PATH_MAX + UINT16_MAX)

static u32 little_u16(const u8 *bytes)
{
	return bytes[0] | bytes[1] << 8;
}

static char *member_name(int fd, const char *path, u32 offset)
{
	const u32 size = MIN(offset, ZIP_REACH);
	g_autofree u8 *bytes = g_malloc(size);
	u32 back;

	if (pread(fd, bytes, size, offset - size) != size)
		return NULL;
	for (back = ZIP_HEADER; back <= size; back++) {
		const u8 *header = bytes + size - back;
		const u32 length = little_u16(header + ZIP_NAME_SIZE);

		if (!memcmp(header, ZIP_MAGIC, strlen(ZIP_MAGIC)) &&
		    back == ZIP_HEADER + length + little_u16(header + ZIP_EXTRA_SIZE))
			return g_strdup_printf("%s!/%.*s", path, (int)length, header + ZIP_HEADER);
	}
	return g_strdup_printf("%s!/%#x", path, offset);
}

/* How far its headers say that it reaches, or 0 if it is nothing that can be run. */
static u64 member_size(int fd, u32 offset)
{
	g_autofree char *bytes = NULL;
	char magic[SELFMAG];
	GElf_Phdr segment;
	GElf_Ehdr header;
	u64 size = 0;
	ssize_t got;
	Elf *elf;
	int i;

	if (pread(fd, magic, SELFMAG, offset) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
		return 0;
	bytes = g_malloc(MAX_HEADERS);
	got = pread(fd, bytes, MAX_HEADERS, offset);
	elf = elf_memory(bytes, MAX(got, 0));
	if (gelf_getehdr(elf, &header) && (header.e_type == ET_DYN || header.e_type == ET_EXEC)) {
		size = header.e_shoff + (u64)header.e_shnum * header.e_shentsize;
		for (i = 0; gelf_getphdr(elf, i, &segment); i++)
			size = MAX(size, segment.p_offset + segment.p_filesz);
	}
	elf_end(elf);
	return size;
}

/* libelf reads only from the start of a descriptor. */
static int copy_member(int fd, u32 offset, u32 size)
{
	const int copy = memfd_create("member", MFD_CLOEXEC);
	const off_t end = (off_t)offset + size;
	g_autofree char *identity = cache_identity(fd);
	off_t at = offset;

	if (copy < 0)
		return -1;
	while (at < end && sendfile(copy, fd, &at, end - at) > 0)
		;
	if (at == end) {
		cache_note_copy(copy, fd, identity, offset);
		return copy;
	}
	close(copy);
	return -1;
}

void archive_for_each(int fd, const char *path,
		      void (*visit)(void *context, int member, const char *name, u32 offset,
				    u32 size),
		      void *context)
{
	unsigned int nr_members = 0;
	struct stat status;
	u64 offset, end, size;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return;
	end = MIN(status.st_size, MAX_SEARCHED);
	for (offset = PAGE_BYTES; offset < end && nr_members < MAX_MEMBERS;
	     offset += MAX(size + PAGE_BYTES - 1, PAGE_BYTES) / PAGE_BYTES * PAGE_BYTES) {
		g_autofree char *name = NULL;
		int copy;

		size = MIN(member_size(fd, offset), end - offset);
		if (!size)
			continue;
		nr_members++;
		name = member_name(fd, path, offset);
		copy = name ? copy_member(fd, offset, size) : -1;
		if (copy < 0)
			continue;
		visit(context, copy, name, offset, size);
		cache_forget_copy(copy);
		close(copy);
	}
}
