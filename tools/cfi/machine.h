/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An abstract machine, which holds what is true at an instruction however it was reached.
 * It follows only addresses in the frame, constants, and what the caller had in the slots.
 * It trusts the ABI: calls, and stores through other pointers, leave the sp and the saved
 * registers alone.
 */
#ifndef _STACKPROF_CFI_MACHINE_H
#define _STACKPROF_CFI_MACHINE_H

#include "tools/cfi/insn.h"

/*
 * When the sp moves by an unknown distance, addresses are counted from its new place. A function
 * that keeps its frame pointer there can move it once more, as for alloca() in an aligned frame.
 */
enum cfi_value_kind {
	CFI_VALUE_UNKNOWN,
	CFI_VALUE_CONSTANT,
	CFI_VALUE_SLOT,		/* the caller's value of the slot with this number */
	CFI_VALUE_FRAME,	/* the CFA plus number */
	CFI_VALUE_MOVED,	/* that new place plus number */
	CFI_VALUE_MOVED_AGAIN,
};

struct cfi_value {
	enum cfi_value_kind kind;
	s32 number;
};

/* A word on the stack. It is free if its value is unknown. */
struct cfi_cell {
	struct cfi_value address;
	struct cfi_value value;
};

/* One cell for each slot. Then two for copies of the sp: in the frame, and where it has moved. */
#define CFI_NR_CELLS	(STACKPROF_NR_SLOTS + 2)

/* @compared is the register that the last instruction compared with the sp, or SP_NO_REG. */
struct cfi_machine {
	const struct cfi_arch *arch;
	struct cfi_value regs[CFI_TEMP + 1];
	struct cfi_cell cells[CFI_NR_CELLS];
	u8 compared;
};

enum cfi_verdict {
	CFI_UNDECIDED,
	CFI_AGREES,
	CFI_CONTRADICTS,
};

/* The rule at the first instruction of a function. */
struct stackprof_rule cfi_entry_rule(const struct sp_abi *abi);

/* The state at the first instruction of a function, and wherever @rule holds. */
void cfi_machine_enter(struct cfi_machine *machine, const struct cfi_arch *arch);
bool cfi_machine_resume(struct cfi_machine *machine, const struct cfi_arch *arch,
			const struct stackprof_rule *rule);

/*
 * Apply @insn; false if that cannot have changed the rule. After a call, the state is that
 * while the callee runs. A return, and the result of a system call, change nothing.
 */
bool cfi_machine_run(struct cfi_machine *machine, const struct cfi_insn *insn);
/* Learn from the way that the conditional branch @insn went. */
void cfi_machine_branch(struct cfi_machine *machine, const struct cfi_insn *insn, bool taken);
/* The callee or the kernel has returned, and has popped this many bytes of arguments. */
void cfi_machine_come_back(struct cfi_machine *machine, const struct cfi_insn *insn, u32 popped);
/* Drop what is of use only within a run of instructions that has no label. */
void cfi_machine_settle(struct cfi_machine *machine);
/* Keep in @machine what is also true of @other; true if anything was lost. */
bool cfi_machine_meet(struct cfi_machine *machine, const struct cfi_machine *other);

/* @reg may be SP_NO_REG, which is unknown. */
struct cfi_value cfi_get(const struct cfi_machine *machine, unsigned int reg, s64 addend);
/* How far the sp is below its place at the function's entry; false if that is not known. */
bool cfi_machine_depth(const struct cfi_machine *machine, s32 *depth);
/* Whether this register, or with SP_NO_REG the word at the sp, holds the return address. */
bool cfi_machine_returns_by(const struct cfi_machine *machine, unsigned int reg);
/* Whether the frame is gone, as for a tail call. */
bool cfi_machine_has_left(const struct cfi_machine *machine);
/* Whether the caller's registers are back in place. */
bool cfi_machine_has_restored(const struct cfi_machine *machine);

/* False, and a rule of kind STACKPROF_RULE_NONE, if the state does not lead to the caller. */
bool cfi_machine_rule(const struct cfi_machine *machine, struct stackprof_rule *rule);
/* Whether @rule would find the caller from this state. */
enum cfi_verdict cfi_machine_judge(const struct cfi_machine *machine,
				   const struct stackprof_rule *rule);

/**
 * cfi_step() - run one instruction of a straight line
 * @decoder: has the file; may be NULL
 * @offset: of the instruction
 * @machine: the state before it, and then after it
 * @insn: receives its description
 * @rule: receives the rule for it, of kind STACKPROF_RULE_NONE if there is none
 *
 * Return: false if there is no instruction.
 */
bool cfi_step(struct cfi_decoder *decoder, u32 offset, struct cfi_machine *machine,
	      struct cfi_insn *insn, struct stackprof_rule *rule);

/* For machine_rules.c */
struct cfi_value cfi_fetch(const struct cfi_machine *machine, struct cfi_value address);

static inline bool cfi_values_equal(struct cfi_value a, struct cfi_value b)
{
	return a.kind == b.kind && a.number == b.number;
}

static inline bool cfi_is_callers(struct cfi_value value, unsigned int slot)
{
	return value.kind == CFI_VALUE_SLOT && value.number == slot;
}

#endif /* _STACKPROF_CFI_MACHINE_H */
