// SPDX-License-Identifier: GPL-2.0
/* Running instructions on the abstract machine. */
#include "tools/cfi/machine.h"

#define MAX_NUMBER	(1 << 30)
/* Past a branch, a constant matters only as the size of a frame. Others would slow loops down. */
#define MIN_LASTING	4096
#define CELL_IN_FRAME	STACKPROF_NR_SLOTS
#define CELL_MOVED	(STACKPROF_NR_SLOTS + 1)

static const struct cfi_value unknown;

static bool is_address(struct cfi_value value)
{
	return value.kind >= CFI_VALUE_FRAME;
}

static struct cfi_value plus(struct cfi_value value, s64 addend)
{
	const s64 sum = value.number + addend;

	if (!addend)
		return value;
	if (!value.kind || value.kind == CFI_VALUE_SLOT || sum < -MAX_NUMBER || sum > MAX_NUMBER)
		return unknown;
	return (struct cfi_value){ value.kind, (s32)sum };
}

struct cfi_value cfi_get(const struct cfi_machine *machine, unsigned int reg, s64 addend)
{
	return reg <= CFI_TEMP ? plus(machine->regs[reg], addend) : unknown;
}

struct cfi_value cfi_fetch(const struct cfi_machine *machine, struct cfi_value address)
{
	size_t i;

	for (i = 0; i < CFI_NR_CELLS && is_address(address); i++)
		if (cfi_values_equal(machine->cells[i].address, address))
			return machine->cells[i].value;
	return unknown;
}

static bool overwrite(struct cfi_machine *machine, struct cfi_value address, u32 size)
{
	bool changed = false;
	size_t i;

	for (i = 0; i < CFI_NR_CELLS && is_address(address); i++) {
		const struct cfi_value at = machine->cells[i].address;

		if (at.kind == address.kind && at.number < (s64)address.number + size &&
		    at.number + machine->arch->abi->word > address.number) {
			machine->cells[i] = (struct cfi_cell){};
			changed = true;
		}
	}
	return changed;
}

/* The first place of a value is where it was saved; any later one is an argument. */
static bool store(struct cfi_machine *machine, struct cfi_value address, struct cfi_value value)
{
	const bool changed = overwrite(machine, address, machine->arch->abi->word);
	struct cfi_cell *cell;

	if (!is_address(address) || (value.kind != CFI_VALUE_SLOT && value.kind != CFI_VALUE_FRAME))
		return changed;
	cell = &machine->cells[value.kind == CFI_VALUE_SLOT ? value.number :
			       address.kind == CFI_VALUE_FRAME ? CELL_IN_FRAME : CELL_MOVED];
	if (cell->value.kind)
		return changed;
	*cell = (struct cfi_cell){ address, value };
	return true;
}

static bool is_in_register(const struct cfi_machine *machine, struct cfi_value value)
{
	size_t i;

	for (i = 0; i < STACKPROF_NR_REGS; i++)
		if (cfi_values_equal(machine->regs[i], value))
			return true;
	return false;
}

/* A signal may write below the red zone. Within it, a word that was popped is of no more use. */
static void forget_below_sp(struct cfi_machine *machine, int red_zone)
{
	const struct cfi_value sp = machine->regs[machine->arch->abi->sp];
	size_t i;

	for (i = 0; i < CFI_NR_CELLS; i++) {
		struct cfi_cell *cell = &machine->cells[i];

		if (cell->address.kind == sp.kind && cell->address.number < sp.number &&
		    (cell->address.number < sp.number - red_zone ||
		     is_in_register(machine, cell->value)))
			*cell = (struct cfi_cell){};
	}
}

static void move_sp_away(struct cfi_machine *machine)
{
	const struct sp_abi *abi = machine->arch->abi;
	const enum cfi_value_kind fp = machine->regs[abi->slot_reg[STACKPROF_SLOT_FP]].kind;
	const enum cfi_value_kind kind = fp == CFI_VALUE_MOVED ? CFI_VALUE_MOVED_AGAIN :
					 CFI_VALUE_MOVED;
	size_t i;

	for (i = 0; i <= CFI_TEMP; i++)
		if (machine->regs[i].kind >= kind)
			machine->regs[i] = unknown;
	for (i = 0; i < CFI_NR_CELLS; i++)
		if (machine->cells[i].address.kind >= kind)
			machine->cells[i] = (struct cfi_cell){};
	machine->regs[abi->sp] = (struct cfi_value){ kind, 0 };
}

static inline bool set(struct cfi_machine *machine, unsigned int reg, struct cfi_value value)
{
	struct cfi_value old;

	if (reg > CFI_TEMP)
		return false;
	old = machine->regs[reg];
	machine->regs[reg] = value;
	if (reg == machine->arch->abi->sp) {
		if (!is_address(value))
			move_sp_away(machine);
		else if (value.kind != old.kind || value.number > old.number)
			forget_below_sp(machine, machine->arch->red_zone);
	}
	return old.kind > CFI_VALUE_CONSTANT || value.kind > CFI_VALUE_CONSTANT;
}

static struct cfi_value compute(const struct cfi_machine *machine, const struct cfi_effect *effect)
{
	const struct cfi_value zero = { CFI_VALUE_CONSTANT, 0 };
	struct cfi_value other;

	if (effect->operation == CFI_ADD)
		return effect->base == SP_NO_REG ? plus(zero, effect->offset) :
		       cfi_get(machine, effect->base, effect->offset);

	other = cfi_get(machine, effect->operation == CFI_INSERT ? effect->reg : effect->extra, 0);
	if (other.kind != CFI_VALUE_CONSTANT)
		return unknown;
	if (effect->operation == CFI_ADD_REG)
		return cfi_get(machine, effect->base, (s64)effect->offset * other.number);
	return (u64)other.number >> effect->extra % 64 ? unknown : plus(other, effect->offset);
}

static bool apply(struct cfi_machine *machine, const struct cfi_effect *effect)
{
	const struct sp_abi *abi = machine->arch->abi;
	struct cfi_value address;
	bool changed = false;
	unsigned int i;

	if (effect->operation < CFI_LOAD)
		return set(machine, effect->reg, compute(machine, effect));
	if (effect->operation == CFI_COMPARE) {
		machine->compared = effect->reg == abi->sp ? effect->base : effect->reg;
		return false;
	}

	address = cfi_get(machine, effect->base, effect->offset);
	if (effect->operation == CFI_OVERWRITE)
		return overwrite(machine, address, effect->extra);
	for (i = 0; i < effect->extra; i++, address = plus(address, abi->word))
		changed |= effect->operation == CFI_LOAD ?
			   set(machine, effect->reg + i, cfi_fetch(machine, address)) :
			   store(machine, address, cfi_get(machine, effect->reg + i, 0));
	return changed;
}

/* A stack probe is told the size of the frame in the result register, and keeps it there. */
static void call(struct cfi_machine *machine)
{
	const struct sp_abi *abi = machine->arch->abi;
	const struct cfi_value size = machine->regs[abi->result];
	unsigned int reg;

	for (reg = 0; reg < STACKPROF_NR_REGS; reg++)
		if (!(machine->arch->preserved & BIT(reg)) && reg != abi->sp)
			machine->regs[reg] = unknown;
	if (size.kind == CFI_VALUE_CONSTANT && size.number >= MIN_LASTING)
		machine->regs[abi->result] = size;
	forget_below_sp(machine, 0);
}

bool cfi_machine_run(struct cfi_machine *machine, const struct cfi_insn *insn)
{
	bool changed = insn->flow == CFI_FLOW_CALL;
	unsigned int i;
	u32 left;

	if (!insn->condition)
		machine->compared = SP_NO_REG;
	for (i = 0; i < insn->nr_effects; i++)
		changed |= apply(machine, &insn->effects[i]);
	machine->regs[CFI_TEMP] = unknown;
	for (left = insn->clobbers; left; left &= left - 1)
		changed |= set(machine, __builtin_ctz(left), unknown);
	if (insn->flow == CFI_FLOW_CALL && !insn->fetches_pc)
		call(machine);
	return changed;
}

/* A loop that probes a large frame runs until the sp has reached a register. */
void cfi_machine_branch(struct cfi_machine *machine, const struct cfi_insn *insn, bool taken)
{
	const struct cfi_value limit = cfi_get(machine, machine->compared, 0);

	if (insn->condition == (taken ? CFI_IF_EQUAL : CFI_IF_UNEQUAL) &&
	    limit.kind == CFI_VALUE_FRAME)
		set(machine, machine->arch->abi->sp, limit);
	machine->compared = SP_NO_REG;
}

void cfi_machine_come_back(struct cfi_machine *machine, const struct cfi_insn *insn, u32 popped)
{
	const struct sp_abi *abi = machine->arch->abi;

	if (insn->flow == CFI_FLOW_SYSCALL)
		machine->regs[abi->result] = unknown;
	if (popped)
		set(machine, abi->sp, cfi_get(machine, abi->sp, popped));
}

bool cfi_machine_meet(struct cfi_machine *machine, const struct cfi_machine *other)
{
	const unsigned int sp = machine->arch->abi->sp;
	const struct cfi_machine before = *machine;
	bool lost = false;
	size_t i;

	for (i = 0; i < STACKPROF_NR_REGS; i++) {
		if (machine->regs[i].kind && !cfi_values_equal(machine->regs[i], other->regs[i])) {
			machine->regs[i] = unknown;
			lost = true;
		}
	}
	for (i = 0; i < CFI_NR_CELLS; i++) {
		struct cfi_cell *cell = &machine->cells[i];

		if (cell->value.kind && memcmp(cell, &other->cells[i], sizeof(*cell)) != 0) {
			*cell = (struct cfi_cell){};
			lost = true;
		}
	}
	if (machine->regs[sp].kind)
		return lost;
	move_sp_away(machine);
	return memcmp(before.regs, machine->regs, sizeof(before.regs)) != 0 ||
	       memcmp(before.cells, machine->cells, sizeof(before.cells)) != 0;
}

void cfi_machine_settle(struct cfi_machine *machine)
{
	size_t i;

	for (i = 0; i < STACKPROF_NR_REGS; i++)
		if (machine->regs[i].kind == CFI_VALUE_CONSTANT &&
		    machine->regs[i].number < MIN_LASTING)
			machine->regs[i] = unknown;
	machine->compared = SP_NO_REG;
}

bool cfi_machine_resume(struct cfi_machine *machine, const struct cfi_arch *arch,
			const struct stackprof_rule *rule)
{
	const struct cfi_value cfa = { CFI_VALUE_FRAME, 0 };
	const struct sp_abi *abi = arch->abi;
	unsigned int slot;

	*machine = (struct cfi_machine){ .arch = arch, .compared = SP_NO_REG };
	machine->regs[abi->sp].kind = CFI_VALUE_MOVED;
	if (rule->kind != STACKPROF_RULE_CFA ||
	    rule->where[STACKPROF_SLOT_RA] == STACKPROF_WHERE_LOST)
		return false;

	set(machine, rule->cfa_reg, plus(cfa, -(s64)rule->cfa_offset));
	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++) {
		const struct cfi_value callers = { CFI_VALUE_SLOT, (s32)slot };

		if (rule->where[slot] == STACKPROF_WHERE_SAME &&
		    abi->slot_reg[slot] != rule->cfa_reg)
			set(machine, abi->slot_reg[slot], callers);
		else if (rule->where[slot] == STACKPROF_WHERE_REG)
			set(machine, rule->saved[slot], callers);
		else if (rule->where[slot] == STACKPROF_WHERE_CFA)
			store(machine, plus(cfa, rule->saved[slot]), callers);
	}
	return true;
}

void cfi_machine_enter(struct cfi_machine *machine, const struct cfi_arch *arch)
{
	const struct stackprof_rule rule = cfi_entry_rule(arch->abi);

	cfi_machine_resume(machine, arch, &rule);
}
