/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An abstract machine, for code that has no CFI. All that it knows of a value
 * is whether it is an address in the frame, or what the caller had in a slot.
 * It trusts the ABI: calls, and stores through other pointers, leave the sp and
 * the saved registers alone.
 */
#ifndef _STACKPROF_CFI_MACHINE_H
#define _STACKPROF_CFI_MACHINE_H

#include "tools/cfi/compiler.h"
#include "tools/cfi/cursor.h"

enum cfi_value_kind {
	CFI_VALUE_UNKNOWN,
	CFI_VALUE_FRAME,	/* the CFA plus number */
	CFI_VALUE_SLOT,		/* the caller's value of the slot with this number */
};

struct cfi_value {
	enum cfi_value_kind kind;
	s32 number;
};

/* A word of the frame, at the CFA plus offset. It is free if its value is unknown. */
struct cfi_cell {
	s32 offset;
	struct cfi_value value;
};

/* One cell for each slot, and one for the sp. */
#define CFI_NR_CELLS	(STACKPROF_NR_SLOTS + 1)

struct cfi_machine {
	const struct sp_abi *abi;
	struct cfi_value regs[STACKPROF_NR_REGS];
	struct cfi_cell cells[CFI_NR_CELLS];
};

enum cfi_flow {
	CFI_FLOW_NEXT,
	CFI_FLOW_NOP,
	CFI_FLOW_SYSCALL,
	CFI_FLOW_CALL,
	CFI_FLOW_JUMP,
	CFI_FLOW_RETURN,
	CFI_FLOW_TRAP,
};

/**
 * struct cfi_insn - where control goes from an instruction
 * @flow: what it does
 * @conditional: or else it goes on to the next one
 * @direct: @distance holds
 * @distance: from the start of the instruction to its target
 * @size: its length, which the decoder need not set
 */
struct cfi_insn {
	enum cfi_flow flow;
	bool conditional;
	bool direct;
	s64 distance;
	u32 size;
};

static const struct cfi_value cfi_unknown;

/* For decoders. A register may be SP_NO_REG, which is unknown and ignores writes. */
struct cfi_value cfi_get(const struct cfi_machine *machine, unsigned int reg, s64 addend);
void cfi_set(struct cfi_machine *machine, unsigned int reg, struct cfi_value value);
struct cfi_value cfi_fetch(const struct cfi_machine *machine, struct cfi_value address);
/* A store of another size than a word's must be of cfi_unknown. */
void cfi_store(struct cfi_machine *machine, struct cfi_value address, u32 size,
	       struct cfi_value value);

/* The rule at the first instruction of a function. */
struct stackprof_rule cfi_entry_rule(const struct sp_abi *abi);

/* The state at the first instruction of a function, and wherever @rule holds. */
void cfi_machine_enter(struct cfi_machine *machine, const struct sp_abi *abi);
bool cfi_machine_resume(struct cfi_machine *machine, const struct sp_abi *abi,
			const struct stackprof_rule *rule);
/* Keep in @machine what is also true of @other; true if anything was lost. */
bool cfi_machine_meet(struct cfi_machine *machine, const struct cfi_machine *other);
/* Whether the frame is gone, as for a return or a tail call. */
bool cfi_machine_has_left(const struct cfi_machine *machine);
bool cfi_machine_rule(const struct cfi_machine *machine, struct stackprof_rule *rule);

/**
 * cfi_step() - run one instruction
 * @compiler: has the file
 * @offset: of the instruction
 * @machine: the state before it, and then after it
 * @insn: receives its description
 * @rule: receives the rule for it, of kind STACKPROF_RULE_NONE if there is none
 *
 * Return: false if the instruction is not known.
 */
bool cfi_step(struct cfi_compiler *compiler, u32 offset, struct cfi_machine *machine,
	      struct cfi_insn *insn, struct stackprof_rule *rule);

/* infer.c. Give rules to the function at @offset, and its callees, where they have none. */
void cfi_infer_function(struct cfi_compiler *compiler, u32 offset);
/* The same for code that has no caller. */
void cfi_infer_root(struct cfi_compiler *compiler, u32 offset);

#endif /* _STACKPROF_CFI_MACHINE_H */
