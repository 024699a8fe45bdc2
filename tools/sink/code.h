/* SPDX-License-Identifier: GPL-2.0 */
/* The machine code that a recording's frames are in, if it can be had and is the one that ran. */
#ifndef _STACKPROF_CODE_H
#define _STACKPROF_CODE_H

#include "tools/elf/elf.h"
#include "tools/model/metadata.h"
#include "tools/symbols/match.h"

/* @binaries: paths that the user gave, or NULL. @sysroot may be NULL too. */
struct code_places {
	const GPtrArray *binaries;
	const char *sysroot;
	const struct metadata *metadata;
};

struct code;

/* The error says why what is here is not @binary. All addresses are those of the recording. */
struct code *code_open(const struct binary *binary, const struct code_places *places,
		       GError **error);
void code_free(struct code *code);

const struct elf_file *code_file(const struct code *code);

/* Returns how many of the @size bytes at @address it could copy. */
size_t code_read(const struct code *code, u64 address, void *to, size_t size);

/* As image_find(). */
struct match code_find(struct code *code, u64 address, GArray *frames);

#endif /* _STACKPROF_CODE_H */
