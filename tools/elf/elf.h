/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ELF files of any class and byte order. They are read and never mapped, since
 * they can be truncated under us. One thread at a time may use a handle.
 */
#ifndef _STACKPROF_ELF_H
#define _STACKPROF_ELF_H

#include <gelf.h>
#include <glib.h>

#include "tools/base/base.h"

/**
 * struct elf_file - an open ELF file
 * @elf: libelf's handle, which keeps whatever it has read until the file is closed
 * @name: as it was given, or its path under the root in which it was found
 * @fd: the handle's own descriptor; its position is not used
 * @size: length when it was opened
 * @stored: bytes that it takes on its disk, which holes do not
 * @unpacked: of GBytes: the sections that libelf did not unpack itself
 * @mapped: how many of their bytes are mapped from the cache
 * @header: the ELF header
 * @word: bytes in its pointers
 * @big_endian: its byte order
 * @segments: the program headers
 * @nr_segments: entries in @segments
 * @dynamic: its dynamic segment, or NULL
 * @build_id: in hex; "" if there is none
 */
struct elf_file {
	Elf *elf;
	char *name;
	int fd;
	u64 size;
	u64 stored;
	GPtrArray *unpacked;
	u64 mapped;
	GElf_Ehdr header;
	u8 word;
	bool big_endian;
	GElf_Phdr *segments;
	size_t nr_segments;
	Elf_Data *dynamic;
	char *build_id;
};

/* Keeps a duplicate of @fd. @error may be NULL. */
struct elf_file *elf_file_open(int fd, const char *name, GError **error);
void elf_file_close(struct elf_file *file);
/* Closes its descriptor. What libelf has read so far stays valid. */
void elf_file_detach(struct elf_file *file);

/* Between file offsets and link-time addresses; false outside the loaded segments. */
bool elf_file_address(const struct elf_file *file, u64 offset, u64 *address);
bool elf_file_offset(const struct elf_file *file, u64 address, u64 *offset);

/* The first program header of this PT_* type, or NULL. */
const GElf_Phdr *elf_file_segment(const struct elf_file *file, u32 type);
/* The loaded segment whose bytes in the file include @address, or NULL. */
const GElf_Phdr *elf_file_segment_at(const struct elf_file *file, u64 address);

/* The section of this name, with its header; NULL if it is missing or has no contents. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* Whether a file of this size can truly hold @size bytes, in any form. Nothing larger is read. */
bool elf_file_may_hold(const struct elf_file *file, u64 size);
u64 elf_section_unpacked_size(const struct elf_file *file, Elf_Scn *section);
/* The contents of @section, unpacked in place; NULL if they are damaged or too large. */
Elf_Data *elf_section_data(const struct elf_file *file, Elf_Scn *section);
/* The same for a compressed debug section, by way of the cache. */
bool elf_section_unpack(struct elf_file *file, Elf_Scn *section);

/* False unless all @size bytes at this file offset could be read. */
bool elf_file_copy(const struct elf_file *file, u64 offset, void *to, size_t size);
/* Exactly @size bytes from a file offset, for the caller to g_free(); else NULL. */
void *elf_file_read(const struct elf_file *file, u64 offset, u64 size);
/* The same, from a link-time address. */
void *elf_file_read_at(const struct elf_file *file, u64 address, u64 size);

/* The value of a DT_* tag in the dynamic segment, or 0. */
u64 elf_file_dynamic(const struct elf_file *file, s64 tag);
bool elf_file_soname_starts(const struct elf_file *file, const char *prefix);
/*
 * Gives the pointers in @bytes, which were read from @address, their link-time values.
 * One that points into another file becomes 0.
 */
void elf_file_relocate(const struct elf_file *file, u64 address, void *bytes, u64 size);

/* An unsigned number of @size bytes, at most 8, in the file's byte order. */
u64 elf_file_number(const struct elf_file *file, const void *bytes, unsigned int size);

/* A new string: @size bytes as a build id is written. */
char *elf_build_id_text(const void *bytes, size_t size);

/**
 * elf_debug_file() - find the separate debug file of @file
 * @file: the stripped file
 * @path: its name under @sysroot, for following .gnu_debuglink; may be NULL
 * @sysroot: the root to search, which links cannot leave; NULL for this machine's
 *
 * Return: a file with the same build id or, where either has none, with the
 * checksum that the link gives; else NULL.
 */
struct elf_file *elf_debug_file(const struct elf_file *file, const char *path,
				const char *sysroot);

/* The file with this build id: the one filed under it in @sysroot, else @path. Or NULL. */
struct elf_file *elf_file_by_build_id(const char *build_id, const char *path,
				      const char *sysroot);

/* The file @path under @sysroot, opened with the care that a debug file needs. Or NULL. */
struct elf_file *elf_debug_file_at(const char *sysroot, const char *path);

#endif /* _STACKPROF_ELF_H */
