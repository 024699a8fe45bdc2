// SPDX-License-Identifier: GPL-2.0
#include "module/walker/abi.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15 };
enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI };

#define OPCODE_CALL	0xe8
#define OPCODE_GROUP5	0xff
#define GROUP5_CALL	2

/* Length of the operand that starts at @modrm, which has @room bytes. */
static unsigned int operand_length(const u8 *modrm, unsigned int room)
{
	unsigned int mod = *modrm >> 6, base = *modrm & 7, length = 1;

	if (mod == 3)
		return length;
	if (base == 4) {
		if (room < 2)
			return 0;
		base = modrm[1] & 7;
		length++;
	}
	if (mod == 1)
		return length + 1;
	return mod == 2 || base == 5 ? length + 4 : length;
}

static enum sp_call decode_call(const u8 *code, s64 *target)
{
	const u8 *end = code + SP_CALL_BYTES;
	unsigned int length;

	if (end[-5] == OPCODE_CALL) {
		*target = (s32)(end[-4] | end[-3] << 8 | end[-2] << 16 | (u32)end[-1] << 24);
		return SP_CALL_DIRECT;
	}
	for (length = 1; length <= 6; length++) {
		const u8 *modrm = end - length;

		if (modrm[-1] == OPCODE_GROUP5 && (*modrm >> 3 & 7) == GROUP5_CALL &&
		    operand_length(modrm, length) == length)
			return SP_CALL_INDIRECT;
	}
	return SP_CALL_NONE;
}

/* struct sigcontext, from r8 to rip */
static const u8 signal_regs_64[] = {
	R8, R9, R10, R11, R12, R13, R14, R15, RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP, SP_NO_REG,
};

const struct sp_abi sp_abi_x86_64 = {
	.word = 8,
	.sp = RSP,
	.slot_reg = { SP_NO_REG, RBP, RBX },
	.result = RAX,
	.code_align = 1,
	.chain = { .reg = RBP, .next = 0, .ra = 8, .size = 16, .exact_sp = true },
	.nr_signal_regs = ARRAY_SIZE(signal_regs_64),
	.signal_regs = signal_regs_64,
	.signal_pc = 16,
	.decode_call = decode_call,
};

/* struct sigcontext_32, from gs to eip */
static const u8 signal_regs_32[] = {
	SP_NO_REG, SP_NO_REG, SP_NO_REG, SP_NO_REG,
	EDI, ESI, EBP, ESP, EBX, EDX, ECX, EAX,
	SP_NO_REG, SP_NO_REG, SP_NO_REG,
};

const struct sp_abi sp_abi_i386 = {
	.word = 4,
	.sp = ESP,
	.slot_reg = { SP_NO_REG, EBP, EBX },
	.result = EAX,
	.code_align = 1,
	.chain = { .reg = EBP, .next = 0, .ra = 4, .size = 8, .exact_sp = true },
	.nr_signal_regs = ARRAY_SIZE(signal_regs_32),
	.signal_regs = signal_regs_32,
	.signal_pc = 14,
	.decode_call = decode_call,
};
