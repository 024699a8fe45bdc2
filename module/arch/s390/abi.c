// SPDX-License-Identifier: GPL-2.0
#include "module/walker/abi.h"

enum { R2 = 2, R11 = 11, R12, R13, R14, R15 };

/* Every caller leaves this much at its sp, for the back chain and its callee's registers. */
#define SAVE_AREA	160

static enum sp_call decode_call(const u8 *code, s64 *target)
{
	const u8 *end = code + SP_CALL_BYTES;

	/* brasl %r14 */
	if (end[-6] == 0xc0 && end[-5] == 0xe5) {
		s32 halfwords = (s32)((u32)end[-4] << 24 | end[-3] << 16 | end[-2] << 8 | end[-1]);

		*target = (s64)halfwords * 2 - 6;
		return SP_CALL_DIRECT;
	}
	/* bras %r14 */
	if (end[-4] == 0xa7 && end[-3] == 0xe5) {
		*target = (s16)(end[-2] << 8 | end[-1]) * 2 - 4;
		return SP_CALL_DIRECT;
	}
	/* basr %r14 */
	return end[-2] == 0x0d && end[-1] >> 4 == R14 ? SP_CALL_INDIRECT : SP_CALL_NONE;
}

/* _sigregs: the PSW, gprs, acrs, fpc and fprs, whose DWARF numbers are shuffled */
static const u8 signal_regs[] = {
	SP_NO_REG, SP_NO_REG,
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	SP_NO_REG, SP_NO_REG, SP_NO_REG, SP_NO_REG, SP_NO_REG, SP_NO_REG, SP_NO_REG, SP_NO_REG,
	SP_NO_REG,
	16, 20, 17, 21, 18, 22, 19, 23, 24, 28, 25, 29, 26, 30, 27, 31,
};

/* ld.so's lazy resolver keeps its CFA in r12. */
const struct sp_abi sp_abi_s390x = {
	.word = 8,
	.sp = R15,
	.slot_reg = { R14, R11, R12 },
	.result = R2,
	.cfa_above_sp = SAVE_AREA,
	.code_align = 2,
	.chain = {
		.reg = R15,
		.next = 0,
		.ra = R14 * 8,
		.ra_in_next = true,
		.size = SAVE_AREA,
		.exact_sp = true,
	},
	.nr_signal_regs = ARRAY_SIZE(signal_regs),
	.signal_regs = signal_regs,
	.signal_pc = 1,
	.decode_call = decode_call,
};
