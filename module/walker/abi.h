/* SPDX-License-Identifier: GPL-2.0 */
/* What the user walker knows of an architecture. Each arch/<arch>/abi.c fills it in. */
#ifndef _STACKPROF_WALKER_ABI_H
#define _STACKPROF_WALKER_ABI_H

#include "module/walker/env.h"
#include "uapi/table.h"

#define SP_NO_REG	0xff

/* The most code, before a return address, that decode_call() is shown. */
#define SP_CALL_BYTES	8

enum sp_call {
	SP_CALL_NONE,
	SP_CALL_INDIRECT,
	SP_CALL_DIRECT,
};

/**
 * struct sp_chain - the layout of a frame chain
 * @reg: register that points at the current frame record; SP_NO_REG for no chain
 * @next: offset in a record of the pointer to the caller's record
 * @ra: offset of the return address
 * @ra_in_next: @ra is relative to the caller's record, as with a back chain
 * @size: the caller's sp is at least this far above the record
 * @exact_sp: and exactly this far
 */
struct sp_chain {
	u8 reg;
	u8 next;
	u8 ra;
	bool ra_in_next;
	u8 size;
	bool exact_sp;
};

/**
 * struct sp_abi - registers and frame layout of one ABI; registers are DWARF numbers
 * @word: bytes in a pointer
 * @sp: stack pointer
 * @slot_reg: register of each rule slot. For the return address this is the
 *	link register, or SP_NO_REG where a call pushes it
 * @result: register that holds the result of a system call
 * @cfa_above_sp: CFA less the caller's stack pointer
 * @code_align: every instruction starts at a multiple of this
 * @chain: the frame chain
 * @nr_signal_regs: words in a signal frame's block of saved registers
 * @signal_regs: the register in each of them, or SP_NO_REG
 * @signal_pc: which of them is the pc
 * @decode_call: says whether a call ends where @code, SP_CALL_BYTES long, does.
 *	For a direct one it sets @target, relative to that end
 */
struct sp_abi {
	u8 word;
	u8 sp;
	u8 slot_reg[STACKPROF_NR_SLOTS];
	u8 result;
	u8 cfa_above_sp;
	u8 code_align;
	struct sp_chain chain;
	u8 nr_signal_regs;
	const u8 *signal_regs;
	u8 signal_pc;
	enum sp_call (*decode_call)(const u8 *code, s64 *target);
};

extern const struct sp_abi sp_abi_x86_64, sp_abi_i386, sp_abi_arm64, sp_abi_s390x, sp_abi_sh;

#endif /* _STACKPROF_WALKER_ABI_H */
