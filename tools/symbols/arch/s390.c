// SPDX-License-Identifier: GPL-2.0
/* A PLT entry of s390x starts with: larl %r1, SLOT; lg %r1, 0(%r1) */
#include <string.h>

#include "tools/symbols/arch/arch.h"

/* Relative operands count halfwords from the start of their instruction. */
static u64 relative(const struct code *code)
{
	return code->address + 2LL * (s32)elf_file_number(code->file, code->bytes + 2, 4);
}

static bool s390_plt_stub(const struct code *code, struct plt_stub *stub)
{
	stub->size = 32;
	stub->slot = relative(code);
	return !memcmp(code->bytes, "\xc0\x10", 2) &&
	       !memcmp(code->bytes + 6, "\xe3\x10\x10\x00\x00\x04", 6);
}

/* jg TARGET */
static u64 s390_jump_target(const struct code *code)
{
	return !memcmp(code->bytes, "\xc0\xf4", 2) ? relative(code) : 0;
}

const struct code_reader s390_code_reader = {
	.stub_alignment = 4,
	.plt_stub = s390_plt_stub,
	.jump_target = s390_jump_target,
};
