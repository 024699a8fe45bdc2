/* SPDX-License-Identifier: GPL-2.0 */
/* Machine code as text. */
#ifndef _STACKPROF_DISASSEMBLER_H
#define _STACKPROF_DISASSEMBLER_H

#include "tools/elf/elf.h"

#define INSTRUCTION_TEXT_MAX	256

struct disassembler;

/* For the machine that @file is of. */
struct disassembler *disassembler_new(const struct elf_file *file, GError **error);
void disassembler_free(struct disassembler *disassembler);

/* Fills in @text for the first instruction in @code. Returns its length, which is never 0. */
size_t disassemble(struct disassembler *disassembler, const u8 *code, size_t size, u64 address,
		   char text[INSTRUCTION_TEXT_MAX]);

#endif /* _STACKPROF_DISASSEMBLER_H */
