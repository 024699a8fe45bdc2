/* SPDX-License-Identifier: GPL-2.0 */
/* The cache of compiled tables on disk. Whatever goes wrong with it only costs time. */
#ifndef _STACKPROF_CFI_CACHE_H
#define _STACKPROF_CFI_CACHE_H

#include "tools/elf/elf.h"

#define CFI_CACHE_MAX_BYTES	(256U << 20)

/* The name of the entry for these files as they are now; NULL if there can be none. */
char *cfi_cache_key(const struct elf_file *file, const struct elf_file *debug);

/* Tables are in this machine's byte order. One that is returned is valid. */
GBytes *cfi_cache_load(const char *key);
void cfi_cache_store(const char *key, GBytes *table);

#endif /* _STACKPROF_CFI_CACHE_H */
