// SPDX-License-Identifier: GPL-2.0
/* What a state of the abstract machine says about the caller. */
#include "tools/cfi/machine.h"

static bool calls_push(const struct sp_abi *abi)
{
	return abi->slot_reg[STACKPROF_SLOT_RA] == SP_NO_REG;
}

struct stackprof_rule cfi_entry_rule(const struct sp_abi *abi)
{
	struct stackprof_rule rule = {
		.kind = STACKPROF_RULE_CFA,
		.cfa_reg = abi->sp,
		.cfa_offset = abi->cfa_above_sp,
	};

	if (calls_push(abi)) {
		rule.cfa_offset += abi->word;
		rule.where[STACKPROF_SLOT_RA] = STACKPROF_WHERE_CFA;
		rule.saved[STACKPROF_SLOT_RA] = -rule.cfa_offset;
	}
	return rule;
}

bool cfi_machine_depth(const struct cfi_machine *machine, s32 *depth)
{
	const struct sp_abi *abi = machine->arch->abi;

	*depth = -machine->regs[abi->sp].number - cfi_entry_rule(abi).cfa_offset;
	return machine->regs[abi->sp].kind == CFI_VALUE_FRAME;
}

bool cfi_machine_returns_by(const struct cfi_machine *machine, unsigned int reg)
{
	const struct sp_abi *abi = machine->arch->abi;

	return cfi_is_callers(calls_push(abi) && reg == SP_NO_REG ?
			      cfi_fetch(machine, machine->regs[abi->sp]) : cfi_get(machine, reg, 0),
			      STACKPROF_SLOT_RA);
}

bool cfi_machine_has_left(const struct cfi_machine *machine)
{
	s32 depth;

	return cfi_machine_depth(machine, &depth) && !depth &&
	       cfi_machine_returns_by(machine, machine->arch->abi->slot_reg[STACKPROF_SLOT_RA]);
}

static bool is_in_place(const struct cfi_machine *machine, unsigned int slot)
{
	const unsigned int reg = machine->arch->abi->slot_reg[slot];

	return reg == SP_NO_REG ? slot != STACKPROF_SLOT_RA :
	       cfi_is_callers(machine->regs[reg], slot);
}

bool cfi_machine_has_restored(const struct cfi_machine *machine)
{
	return is_in_place(machine, STACKPROF_SLOT_FP) && is_in_place(machine, STACKPROF_SLOT_AUX);
}

/* Memory comes first: it is the only place that holds on every path, and during a call. */
static void locate_slot(const struct cfi_machine *machine, unsigned int slot,
			struct stackprof_rule *rule)
{
	const struct cfi_value fp = machine->regs[machine->arch->abi->slot_reg[STACKPROF_SLOT_FP]];
	const struct cfi_value at = machine->cells[slot].address;
	unsigned int reg;

	if (at.kind == CFI_VALUE_FRAME) {
		rule->where[slot] = STACKPROF_WHERE_CFA;
		rule->saved[slot] = at.number;
	} else if (at.kind && at.kind == fp.kind) {
		rule->where[slot] = STACKPROF_WHERE_FP;
		rule->saved[slot] = (s32)((s64)at.number - fp.number);
	} else if (!is_in_place(machine, slot)) {
		rule->where[slot] = STACKPROF_WHERE_LOST;
		for (reg = 0; reg < STACKPROF_NR_REGS; reg++) {
			if (cfi_is_callers(machine->regs[reg], slot)) {
				rule->where[slot] = STACKPROF_WHERE_REG;
				rule->saved[slot] = (s32)reg;
			}
		}
	}
}

static bool cfa_from_register(const struct cfi_machine *machine, unsigned int reg,
			      struct stackprof_rule *rule)
{
	const struct cfi_value value = cfi_get(machine, reg, 0);

	if (value.kind != CFI_VALUE_FRAME)
		return false;
	rule->kind = STACKPROF_RULE_CFA;
	rule->cfa_reg = reg;
	rule->cfa_offset = -value.number;
	return true;
}

static bool cfa_from_memory(const struct cfi_machine *machine, unsigned int reg,
			    struct stackprof_rule *rule)
{
	const struct cfi_cell *cell = &machine->cells[CFI_NR_CELLS - 1];
	const struct cfi_value base = machine->regs[reg];

	if (!cell->value.kind || cell->address.kind != base.kind ||
	    ABS(cell->value.number) > INT16_MAX)
		return false;
	rule->kind = STACKPROF_RULE_CFA_DEREF;
	rule->cfa_reg = reg;
	rule->cfa_offset = (s32)((s64)cell->address.number - base.number);
	rule->cfa_addend = (s16)-cell->value.number;
	return true;
}

/*
 * A frame pointer comes before the sp, since a path that is found later may have moved the sp.
 * Then come the places that a walk still knows in a caller, and then the other registers.
 */
static bool locate_cfa(const struct cfi_machine *machine, struct stackprof_rule *rule)
{
	const struct sp_abi *abi = machine->arch->abi;
	const unsigned int fp = abi->slot_reg[STACKPROF_SLOT_FP];
	const struct cfi_value record = abi->chain.reg == fp ?
					machine->cells[STACKPROF_SLOT_FP].address :
					machine->regs[abi->sp];
	unsigned int reg;

	if ((cfi_values_equal(machine->regs[fp], record) && cfa_from_register(machine, fp, rule)) ||
	    cfa_from_register(machine, abi->sp, rule) || cfa_from_register(machine, fp, rule) ||
	    cfa_from_memory(machine, fp, rule) || cfa_from_memory(machine, abi->sp, rule) ||
	    cfa_from_register(machine, abi->slot_reg[STACKPROF_SLOT_AUX], rule))
		return true;
	for (reg = STACKPROF_NR_REGS; reg--;)
		if (cfa_from_register(machine, reg, rule))
			return true;
	return false;
}

bool cfi_machine_rule(const struct cfi_machine *machine, struct stackprof_rule *rule)
{
	unsigned int slot;

	*rule = (struct stackprof_rule){};
	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++)
		locate_slot(machine, slot, rule);
	if (rule->where[STACKPROF_SLOT_RA] != STACKPROF_WHERE_LOST && locate_cfa(machine, rule))
		return true;
	*rule = (struct stackprof_rule){ .kind = STACKPROF_RULE_NONE };
	return false;
}

bool cfi_step(struct cfi_decoder *decoder, u32 offset, struct cfi_machine *machine,
	      struct cfi_insn *insn, struct stackprof_rule *rule)
{
	if (!decoder || !cfi_decode(decoder, offset, insn))
		return false;
	cfi_machine_rule(machine, rule);
	cfi_machine_run(machine, insn);
	/* The rule for a call also serves while the callee runs. */
	if (insn->flow == CFI_FLOW_CALL)
		cfi_machine_rule(machine, rule);
	if (insn->flow == CFI_FLOW_CALL || insn->flow == CFI_FLOW_SYSCALL)
		cfi_machine_come_back(machine, insn, 0);
	return true;
}

static bool finds_slot(const struct cfi_machine *machine, const struct stackprof_rule *rule,
		       unsigned int slot)
{
	const unsigned int fp = machine->arch->abi->slot_reg[STACKPROF_SLOT_FP];
	struct cfi_value at = { CFI_VALUE_FRAME, rule->saved[slot] };

	switch (rule->where[slot]) {
	case STACKPROF_WHERE_SAME:
		return is_in_place(machine, slot);
	case STACKPROF_WHERE_REG:
		return cfi_is_callers(cfi_get(machine, rule->saved[slot], 0), slot);
	case STACKPROF_WHERE_LOST:
		return true;
	case STACKPROF_WHERE_FP:
		at = cfi_get(machine, fp, rule->saved[slot]);
		return cfi_is_callers(cfi_fetch(machine, at), slot);
	}
	/* CFI goes on naming a word that was popped, and may know of a store that we missed. */
	return cfi_is_callers(cfi_fetch(machine, at), slot) ||
	       (!(rule->flags & STACKPROF_RULE_INFERRED) && !machine->cells[slot].value.kind &&
		(slot != STACKPROF_SLOT_RA || is_in_place(machine, slot)));
}

enum cfi_verdict cfi_machine_judge(const struct cfi_machine *machine,
				   const struct stackprof_rule *rule)
{
	struct cfi_value cfa = cfi_get(machine, rule->cfa_reg, rule->cfa_offset);
	unsigned int slot;

	if (rule->kind == STACKPROF_RULE_CFA_DEREF)
		cfa = cfi_fetch(machine, cfa);
	else if (rule->kind != STACKPROF_RULE_CFA)
		return CFI_UNDECIDED;
	if (cfa.kind != CFI_VALUE_FRAME || rule->where[STACKPROF_SLOT_RA] == STACKPROF_WHERE_LOST)
		return CFI_UNDECIDED;

	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++)
		if (!finds_slot(machine, rule, slot))
			return CFI_CONTRADICTS;
	return cfa.number + rule->cfa_addend ? CFI_CONTRADICTS : CFI_AGREES;
}
