// SPDX-License-Identifier: GPL-2.0
#include "module/walker/abi.h"

enum { X0 = 0, FP = 29, LR = 30, SP = 31 };

static enum sp_call decode_call(const u8 *code, s64 *target)
{
	const u8 *last = code + SP_CALL_BYTES - 4;
	u32 insn = last[0] | last[1] << 8 | last[2] << 16 | (u32)last[3] << 24;

	/* bl */
	if ((insn & 0xfc000000) == 0x94000000) {
		*target = ((s32)(insn << 6) >> 4) - 4;
		return SP_CALL_DIRECT;
	}
	/* blr, and its authenticating forms */
	return (insn & 0xfefff000) == 0xd63f0000 ? SP_CALL_INDIRECT : SP_CALL_NONE;
}

/* struct sigcontext, from regs[0] to pc */
static const u8 signal_regs[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, SP_NO_REG,
};

/* A frame record can be anywhere in its frame, so it does not give the caller's sp. */
const struct sp_abi sp_abi_arm64 = {
	.word = 8,
	.sp = SP,
	.slot_reg = { LR, FP, SP_NO_REG },
	.result = X0,
	.code_align = 4,
	.chain = { .reg = FP, .next = 0, .ra = 8, .size = 16 },
	.nr_signal_regs = ARRAY_SIZE(signal_regs),
	.signal_regs = signal_regs,
	.signal_pc = 32,
	.decode_call = decode_call,
};
