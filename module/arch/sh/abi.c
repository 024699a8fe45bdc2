// SPDX-License-Identifier: GPL-2.0
#include "module/walker/abi.h"

enum { R0 = 0, R14 = 14, R15 = 15, PR = 17 };

/* Little-endian, as Debian's sh4 is. A call is followed by its delay slot. */
static enum sp_call decode_call(const u8 *code, s64 *target)
{
	u16 insn = code[SP_CALL_BYTES - 4] | code[SP_CALL_BYTES - 3] << 8;

	/* bsr */
	if ((insn & 0xf000) == 0xb000) {
		*target = (s16)(insn << 4) >> 3;
		return SP_CALL_DIRECT;
	}
	/* jsr and bsrf */
	insn &= 0xf0ff;
	return insn == 0x400b || insn == 0x0003 ? SP_CALL_INDIRECT : SP_CALL_NONE;
}

/* struct sigcontext, from sc_regs[0] to sc_pr */
static const u8 signal_regs[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, R14, R15, SP_NO_REG, PR,
};

/* r14 points below a function's locals, at no fixed distance from what it saved: no chain. */
const struct sp_abi sp_abi_sh = {
	.word = 4,
	.sp = R15,
	.slot_reg = { PR, R14, SP_NO_REG },
	.result = R0,
	.code_align = 2,
	.chain = { .reg = SP_NO_REG },
	.nr_signal_regs = ARRAY_SIZE(signal_regs),
	.signal_regs = signal_regs,
	.signal_pc = 16,
	.decode_call = decode_call,
};
