// SPDX-License-Identifier: GPL-2.0
/*
 * A PLT entry of SuperH loads a literal, and then the word that it points to:
 *
 *	mov.l LITERAL, r0; mov.l @r0, r0		the slot's address
 *	mov.l LITERAL, r0; mov.l @(r0, r12), r0		its offset in the GOT
 */
#include "tools/symbols/arch/arch.h"

#define LOAD_LITERAL_R0		0xd000
#define LOAD_R0_AT_R0		0x6002
#define LOAD_R0_AT_R0_R12	0x00ce

static bool sh_plt_stub(const struct code *code, struct plt_stub *stub)
{
	u16 first = elf_file_number(code->file, code->bytes, 2);
	u16 second = elf_file_number(code->file, code->bytes + 2, 2);
	u32 literal = 4 + 4 * (first & 0xff);

	if ((first & 0xff00) != LOAD_LITERAL_R0 || literal + 4 > CODE_LOOKAHEAD ||
	    (second != LOAD_R0_AT_R0 && second != LOAD_R0_AT_R0_R12))
		return false;
	stub->size = 28;
	stub->slot = (u32)(elf_file_number(code->file, code->bytes + literal, 4) +
			   (second == LOAD_R0_AT_R0_R12 ? code->got : 0));
	return stub->slot;
}

const struct code_reader sh_code_reader = {
	.stub_alignment = 4,
	.plt_stub = sh_plt_stub,
};
