// SPDX-License-Identifier: GPL-2.0
/*
 * PLT entries of x86-64 and i386:
 *
 *	jmp *SLOT; push $N; jmp PLT0		the classic one
 *	jmp *SLOT; nop				.plt.got, and ifuncs in static programs
 *	endbr; [bnd] jmp *SLOT			.plt.sec, with indirect branch tracking
 *	endbr; push $N; [bnd] jmp PLT0		its other half, which binds lazily
 *	[endbr;] mov $N, %REG; jmp *SLOT	mold
 *	mov SLOT, %r11; call/jmp THUNK		lld's retpolines
 */
#include <string.h>

#include "tools/symbols/arch/arch.h"

#define OP_PUSH		0x68
#define OP_MOV_ECX	0xb9
#define OP_INT3		0xcc
#define OP_JMP		0xe9
#define OP_JMP_SHORT	0xeb
#define PREFIX_BND	0xf2

static const u8 *skip_endbr(const u8 *at)
{
	return !memcmp(at, "\xf3\x0f\x1e", 3) && (at[3] == 0xfa || at[3] == 0xfb) ? at + 4 : at;
}

static s32 operand(const struct code *code, const u8 *at)
{
	return (s32)elf_file_number(code->file, at, 4);
}

/* The address that the displacement at @at, which ends its instruction, points to. */
static u64 relative(const struct code *code, const u8 *at)
{
	return code->address + (at + 4 - code->bytes) + operand(code, at);
}

/* What %ebx holds. For mold, known by its padding, that is not DT_PLTGOT but .got. */
static u64 got_base(const struct code *code, const u8 *padding)
{
	GElf_Shdr header;

	if (*padding != OP_INT3)
		return code->got;
	return elf_file_section(code->file, ".got", &header) ? header.sh_addr : 0;
}

static bool x86_plt_stub(const struct code *code, struct plt_stub *stub)
{
	bool i386_code = code->file->header.e_machine == EM_386;
	const u8 *at = skip_endbr(code->bytes);

	stub->size = 16;
	if (at != code->bytes && *at == OP_PUSH) {
		stub->relocation = (u32)operand(code, at + 1) / (i386_code ? sizeof(Elf32_Rel) : 1);
		return at[5] == OP_JMP || (at[5] == PREFIX_BND && at[6] == OP_JMP);
	}
	if (!i386_code && !memcmp(at, "\x4c\x8b\x1d", 3)) {
		stub->size = at[7] == OP_JMP ? 16 : 32;
		stub->slot = relative(code, at + 3);
		return true;
	}
	if (i386_code && *at == OP_MOV_ECX) {
		stub->relocation = (u32)operand(code, at + 1) / sizeof(Elf32_Rel);
		return at[5] == 0xff && (at[6] == 0x25 || at[6] == 0xa3);
	}
	if (!memcmp(at, "\x41\xbb", 2))
		at += 6;
	if (*at == PREFIX_BND)
		at++;

	if (!memcmp(at, "\xff\x25", 2))
		stub->slot = i386_code ? (u32)operand(code, at + 2) : relative(code, at + 2);
	else if (i386_code && !memcmp(at, "\xff\xa3", 2))
		stub->slot = (u32)(got_base(code, at + 6) + operand(code, at + 2));
	return stub->slot;
}

static u64 x86_jump_target(const struct code *code)
{
	const u8 *at = skip_endbr(code->bytes);

	if (*at == OP_JMP_SHORT)
		return code->address + (at + 2 - code->bytes) + (s8)at[1];
	return *at == OP_JMP ? relative(code, at + 1) : 0;
}

const struct code_reader x86_code_reader = {
	.stub_alignment = 8,
	.plt_stub = x86_plt_stub,
	.jump_target = x86_jump_target,
};
