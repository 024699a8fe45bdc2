// SPDX-License-Identifier: GPL-2.0
/*
 * A PLT entry of arm64, padded to 24 bytes if it has either optional part:
 *
 *	[bti c;] adrp x16, SLOT; ldr x17, [x16, :lo12:SLOT]; add x16, ...; [autia1716;] br x17
 */
#include <string.h>

#include "tools/symbols/arch/arch.h"

#define BTI_C		0xd503245f
#define AUTIA1716	0xd503219f
#define ADRP_X16	0x90000010
#define ADRP_MASK	0x9f00001f
#define LDR_X17_X16	0xf9400211
#define LDR_MASK	0xffc003ff
#define BRANCH		0x14000000
#define BRANCH_MASK	0xfc000000

/* Instructions are little-endian in files of either byte order. */
static u32 instruction(const struct code *code, size_t index)
{
	u32 word;

	memcpy(&word, code->bytes + 4 * index, sizeof(word));
	return GUINT32_FROM_LE(word);
}

static s64 sign_extend(u64 value, unsigned int bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

static bool arm64_plt_stub(const struct code *code, struct plt_stub *stub)
{
	size_t first = instruction(code, 0) == BTI_C;
	u32 adrp = instruction(code, first), ldr = instruction(code, first + 1);
	s64 pages = sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);

	if ((adrp & ADRP_MASK) != ADRP_X16 || (ldr & LDR_MASK) != LDR_X17_X16)
		return false;
	stub->size = first || instruction(code, 3) == AUTIA1716 ? 24 : 16;
	stub->slot = ((code->address + 4 * first) & ~0xfffULL) + pages * 4096 +
		     (ldr >> 10 & 0xfff) * 8ULL;
	return true;
}

static u64 arm64_jump_target(const struct code *code)
{
	size_t first = instruction(code, 0) == BTI_C;
	u32 branch = instruction(code, first);

	if ((branch & BRANCH_MASK) != BRANCH)
		return 0;
	return code->address + 4 * first + 4 * sign_extend(branch & ~BRANCH_MASK, 26);
}

const struct code_reader arm64_code_reader = {
	.stub_alignment = 4,
	.plt_stub = arm64_plt_stub,
	.jump_target = arm64_jump_target,
};
