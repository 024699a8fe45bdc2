/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined calls, from Go's function table. Stripping leaves that. */
#ifndef _STACKPROF_GOLINES_H
#define _STACKPROF_GOLINES_H

#include "tools/elf/elf.h"

struct go_lines;

/* Reads all that it needs of @file. NULL if that has no table. */
struct go_lines *go_lines_new(const struct elf_file *file);
/* These take NULL too. */
void go_lines_free(struct go_lines *lines);
size_t go_lines_bytes(const struct go_lines *lines);

/* As source_info_find(). Returns whether @address is in a function of Go's. */
bool go_lines_find(const struct go_lines *lines, u64 address, GArray *frames);

#endif /* _STACKPROF_GOLINES_H */
