/* SPDX-License-Identifier: GPL-2.0 */
/* The cache on disk of what is slow to get from a file. If it goes wrong, that only costs time. */
#ifndef _STACKPROF_ELF_CACHE_H
#define _STACKPROF_ELF_CACHE_H

#include "tools/elf/elf.h"

#define CACHE_MAX_BYTES	(256U << 20)

/*
 * The name of an entry for these files as they are now; NULL if there can be none. @kind is
 * "table", "functions" or "section", @which tells those of one file apart, and @debug may be NULL.
 */
char *cache_key(const char *kind, u64 which, const struct elf_file *file,
		const struct elf_file *debug);

/* A new string that tells this version of a file from all others; NULL if there is none. */
char *cache_identity(int fd);
/*
 * Lets a copy in memory have the entries of its original, until it is forgotten. @identity is
 * that of the original before it was copied, or NULL; @offset is where the copy starts in it.
 */
void cache_note_copy(int copy, int original, const char *identity, u64 offset);
void cache_forget_copy(int copy);

/* A private mapping of the entry, or NULL. With @checked, its checksum is verified. */
GBytes *cache_load(const char *key, bool checked);
void cache_store(const char *key, const void *data, size_t size, bool checked);

#endif /* _STACKPROF_ELF_CACHE_H */
