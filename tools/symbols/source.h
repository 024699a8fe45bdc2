/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined calls, from DWARF. */
#ifndef _STACKPROF_SOURCE_H
#define _STACKPROF_SOURCE_H

#include "tools/elf/elf.h"
#include "tools/symbols/symbolizer.h"

struct source_info;

bool has_source_info(const struct elf_file *file);

/*
 * Takes over @file and @shared, the file that it has DWARF in common with, or NULL.
 * Reads all that it needs, and keeps no descriptor. NULL if the DWARF is unusable.
 */
struct source_info *source_info_new(struct elf_file *file, struct elf_file *shared, GError **error);
/* Lets it read the .dwo files or the package of the file at @path, when it first needs them. */
void source_info_allow_split(struct source_info *info, const char *path, const char *sysroot,
			     const char *container);
void source_info_free(struct source_info *info);
size_t source_info_bytes(const struct source_info *info);

/*
 * Appends to @frames a struct source_frame for the function at @address and one
 * for each call inlined there, outermost first; nothing if the address is unknown.
 * Names are left mangled. Strings last as long as @info.
 */
void source_info_find(struct source_info *info, u64 address, GArray *frames);

/*
 * Calls @visit with the mangled name of each function that was compiled to code, and its address.
 * That is 0 if the linker has dropped it. Debug information of over 256 MiB is not searched.
 */
void source_info_definitions(struct source_info *info,
			     void (*visit)(void *context, const char *name, u64 address),
			     void *context);

#endif /* _STACKPROF_SOURCE_H */
