// SPDX-License-Identifier: GPL-2.0
#include "tools/cfi/machine.h"

#define MAX_FRAME	(1 << 28)
#define MAX_INSN_SIZE	16
#define CODE_BLOCK	4096

static bool values_equal(struct cfi_value a, struct cfi_value b)
{
	return a.kind == b.kind && a.number == b.number;
}

static struct cfi_value in_frame(s64 offset)
{
	if (offset < -MAX_FRAME || offset > MAX_FRAME)
		return cfi_unknown;
	return (struct cfi_value){ CFI_VALUE_FRAME, (s32)offset };
}

static struct cfi_value callers(unsigned int slot)
{
	return (struct cfi_value){ CFI_VALUE_SLOT, (s32)slot };
}

struct cfi_value cfi_get(const struct cfi_machine *machine, unsigned int reg, s64 addend)
{
	struct cfi_value value = reg < STACKPROF_NR_REGS ? machine->regs[reg] : cfi_unknown;

	if (!addend)
		return value;
	return value.kind == CFI_VALUE_FRAME ? in_frame(value.number + addend) : cfi_unknown;
}

static void forget_between(struct cfi_machine *machine, s64 start, s64 end)
{
	size_t i;

	for (i = 0; i < CFI_NR_CELLS; i++)
		if (machine->cells[i].offset + machine->abi->word > start &&
		    machine->cells[i].offset < end)
			machine->cells[i] = (struct cfi_cell){};
}

void cfi_set(struct cfi_machine *machine, unsigned int reg, struct cfi_value value)
{
	if (reg >= STACKPROF_NR_REGS)
		return;
	machine->regs[reg] = value;
	/* A signal may write below the sp. */
	if (reg == machine->abi->sp && value.kind == CFI_VALUE_FRAME)
		forget_between(machine, INT32_MIN, value.number);
}

struct cfi_value cfi_fetch(const struct cfi_machine *machine, struct cfi_value address)
{
	size_t i;

	for (i = 0; i < CFI_NR_CELLS && address.kind == CFI_VALUE_FRAME; i++)
		if (machine->cells[i].value.kind && machine->cells[i].offset == address.number)
			return machine->cells[i].value;
	return cfi_unknown;
}

void cfi_store(struct cfi_machine *machine, struct cfi_value address, u32 size,
	       struct cfi_value value)
{
	struct cfi_cell *cell;

	if (address.kind != CFI_VALUE_FRAME)
		return;
	forget_between(machine, address.number, (s64)address.number + size);

	cell = &machine->cells[value.kind == CFI_VALUE_SLOT ? value.number : STACKPROF_NR_SLOTS];
	if (value.kind && !cell->value.kind)
		*cell = (struct cfi_cell){ address.number, value };
}

bool cfi_machine_resume(struct cfi_machine *machine, const struct sp_abi *abi,
			const struct stackprof_rule *rule)
{
	unsigned int slot;

	*machine = (struct cfi_machine){ .abi = abi };
	if (rule->kind != STACKPROF_RULE_CFA)
		return false;

	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++) {
		if (rule->where[slot] == STACKPROF_WHERE_SAME)
			cfi_set(machine, abi->slot_reg[slot], callers(slot));
		else if (rule->where[slot] == STACKPROF_WHERE_CFA)
			cfi_store(machine, in_frame(rule->saved[slot]), abi->word, callers(slot));
	}
	cfi_set(machine, rule->cfa_reg, in_frame(-(s64)rule->cfa_offset));
	return true;
}

struct stackprof_rule cfi_entry_rule(const struct sp_abi *abi)
{
	struct stackprof_rule rule = {
		.kind = STACKPROF_RULE_CFA,
		.cfa_reg = abi->sp,
		.cfa_offset = abi->cfa_above_sp,
	};

	if (abi->slot_reg[STACKPROF_SLOT_RA] == SP_NO_REG) {
		rule.cfa_offset += abi->word;
		rule.where[STACKPROF_SLOT_RA] = STACKPROF_WHERE_CFA;
		rule.saved[STACKPROF_SLOT_RA] = -rule.cfa_offset;
	}
	return rule;
}

void cfi_machine_enter(struct cfi_machine *machine, const struct sp_abi *abi)
{
	const struct stackprof_rule rule = cfi_entry_rule(abi);

	cfi_machine_resume(machine, abi, &rule);
}

bool cfi_machine_meet(struct cfi_machine *machine, const struct cfi_machine *other)
{
	bool changed = false;
	size_t i;

	for (i = 0; i < STACKPROF_NR_REGS; i++) {
		if (machine->regs[i].kind && !values_equal(machine->regs[i], other->regs[i])) {
			machine->regs[i] = cfi_unknown;
			changed = true;
		}
	}
	for (i = 0; i < CFI_NR_CELLS; i++) {
		struct cfi_cell *cell = &machine->cells[i];

		if (cell->value.kind && memcmp(cell, &other->cells[i], sizeof(*cell)) != 0) {
			*cell = (struct cfi_cell){};
			changed = true;
		}
	}
	return changed;
}

/* Memory comes first: it is the only place that holds during a call. */
static void locate(const struct cfi_machine *machine, unsigned int slot,
		   struct stackprof_rule *rule)
{
	const unsigned int own = machine->abi->slot_reg[slot];
	unsigned int reg;

	if (machine->cells[slot].value.kind) {
		rule->where[slot] = STACKPROF_WHERE_CFA;
		rule->saved[slot] = machine->cells[slot].offset;
		return;
	}
	if (own == SP_NO_REG ? slot != STACKPROF_SLOT_RA :
	    values_equal(machine->regs[own], callers(slot)))
		return;

	rule->where[slot] = STACKPROF_WHERE_LOST;
	for (reg = 0; reg < STACKPROF_NR_REGS; reg++) {
		if (values_equal(machine->regs[reg], callers(slot))) {
			rule->where[slot] = STACKPROF_WHERE_REG;
			rule->saved[slot] = (s32)reg;
		}
	}
}

bool cfi_machine_rule(const struct cfi_machine *machine, struct stackprof_rule *rule)
{
	const struct sp_abi *abi = machine->abi;
	unsigned int slot;

	*rule = (struct stackprof_rule){ .kind = STACKPROF_RULE_CFA, .cfa_reg = abi->sp };
	if (machine->regs[abi->sp].kind != CFI_VALUE_FRAME)
		rule->cfa_reg = abi->slot_reg[STACKPROF_SLOT_FP];
	rule->cfa_offset = -machine->regs[rule->cfa_reg].number;
	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++)
		locate(machine, slot, rule);

	if (machine->regs[rule->cfa_reg].kind == CFI_VALUE_FRAME &&
	    rule->where[STACKPROF_SLOT_RA] != STACKPROF_WHERE_LOST)
		return true;
	*rule = (struct stackprof_rule){ .kind = STACKPROF_RULE_NONE };
	return false;
}

bool cfi_machine_has_left(const struct cfi_machine *machine)
{
	const struct sp_abi *abi = machine->abi;
	const unsigned int link = abi->slot_reg[STACKPROF_SLOT_RA];
	const struct cfi_value sp = machine->regs[abi->sp];
	const int pushed = link == SP_NO_REG ? abi->word : 0;

	return values_equal(sp, in_frame(-abi->cfa_above_sp - pushed)) &&
	       values_equal(link == SP_NO_REG ? cfi_fetch(machine, sp) : machine->regs[link],
			    callers(STACKPROF_SLOT_RA));
}

static bool code_at(struct cfi_compiler *compiler, u32 offset, struct cursor *code)
{
	const struct elf_file *file = compiler->file;

	if (offset >= file->size)
		return false;
	if (!compiler->code || offset - compiler->code_start >= CODE_BLOCK) {
		compiler->code_start = offset - offset % CODE_BLOCK;
		compiler->code_size = MIN(file->size - compiler->code_start,
					  CODE_BLOCK + MAX_INSN_SIZE);
		g_free(compiler->code);
		compiler->code = elf_file_read(file, compiler->code_start, compiler->code_size);
		if (!compiler->code)
			return false;
	}
	*code = (struct cursor){
		.at = compiler->code + (offset - compiler->code_start),
		.end = compiler->code + compiler->code_size,
		.big_endian = file->big_endian,
	};
	return true;
}

static void lose_scratch(struct cfi_machine *machine, const struct cfi_arch *arch)
{
	unsigned int reg;

	for (reg = 0; reg < STACKPROF_NR_REGS; reg++)
		if (!(arch->preserved & BIT(reg)) && reg != machine->abi->sp)
			machine->regs[reg] = cfi_unknown;
}

bool cfi_step(struct cfi_compiler *compiler, u32 offset, struct cfi_machine *machine,
	      struct cfi_insn *insn, struct stackprof_rule *rule)
{
	const struct cfi_arch *arch = compiler->arch;
	struct cursor code;
	const u8 *start;

	if (!arch->decode || !compiler->budget || offset % arch->abi->code_align ||
	    !code_at(compiler, offset, &code))
		return false;
	compiler->budget--;
	start = code.at;

	*insn = (struct cfi_insn){ .flow = CFI_FLOW_NEXT };
	cfi_machine_rule(machine, rule);
	if (!arch->decode(machine, &code, insn) || code.failed)
		return false;
	insn->size = code.at - start;

	if (insn->flow == CFI_FLOW_SYSCALL)
		cfi_set(machine, arch->abi->result, cfi_unknown);
	/* The rule for a call also serves while the callee runs. */
	if (insn->flow == CFI_FLOW_CALL) {
		lose_scratch(machine, arch);
		cfi_machine_rule(machine, rule);
	}
	return true;
}
