// SPDX-License-Identifier: GPL-2.0
#include "module/arch/lib/pc_only.h"

static enum sp_call decode_call(const u8 *code, s64 *target)
{
	return SP_CALL_NONE;
}

const struct sp_abi sp_abi_none = {
	.word = sizeof(long),
	.slot_reg = { SP_NO_REG, SP_NO_REG, SP_NO_REG },
	.result = SP_NO_REG,
	.code_align = 1,
	.chain = { .reg = SP_NO_REG },
	.decode_call = decode_call,
};

u8 sp_user_pc_only(struct sp_walk *walk, unsigned long pc)
{
	walk->abi = &sp_abi_none;
	walk->pc_mask = U64_MAX;
	walk->regs.pc = pc;
	walk->regs.valid = 0;
	/* Misaligned, so that a scan reads nothing. */
	walk->regs.r[sp_abi_none.sp] = U64_MAX;
	return STACKPROF_ABI_NONE;
}
