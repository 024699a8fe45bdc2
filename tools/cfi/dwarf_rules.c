// SPDX-License-Identifier: GPL-2.0
/* From the rows of DWARF to the rules of a table. */
#include <dwarf.h>

#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"

/* Any two will do: they show whether an expression is the sp plus a constant. */
#define TRIAL_SP	0x10000000
#define OTHER_TRIAL_SP	0x2468ace8

#define MAX_SUSPECTS	64

static const struct stackprof_rule complex_rule = { .kind = STACKPROF_RULE_COMPLEX };

static bool read_base(struct cursor *code, u8 *reg, s32 *offset)
{
	const u8 op = cursor_byte(code);
	const s64 wide = cursor_sleb(code);

	*reg = op - DW_OP_breg0;
	*offset = (s32)wide;
	return op >= DW_OP_breg0 && op <= DW_OP_breg31 && *offset == wide && !code->failed;
}

/* Whether @column is saved at the register @base plus @offset. */
static bool is_saved_by(const struct cfi_cie *cie, const struct cfi_column *column, u8 base,
			s32 *offset)
{
	struct cursor code;
	u8 reg;

	if (column->how != CFI_AT_EXPRESSION)
		return false;
	code = cfi_expression(cie->section, column);
	return read_base(&code, &reg, offset) && reg == base && !cursor_more(&code);
}

static bool convert_cfa(const struct cfi_cie *cie, const struct cfi_row *row,
			struct stackprof_rule *rule)
{
	struct cursor code;
	u64 addend = 0;

	rule->kind = STACKPROF_RULE_CFA;
	if (row->cfa.how == CFI_IN_REGISTER) {
		rule->cfa_reg = row->cfa.value;
		rule->cfa_offset = row->cfa_offset;
		return (u32)row->cfa.value < STACKPROF_NR_REGS;
	}

	code = cfi_expression(cie->section, &row->cfa);
	if (!read_base(&code, &rule->cfa_reg, &rule->cfa_offset))
		return false;
	if (!cursor_more(&code))
		return true;

	if (cursor_byte(&code) != DW_OP_deref)
		return false;
	if (cursor_more(&code)) {
		if (cursor_byte(&code) != DW_OP_plus_uconst)
			return false;
		addend = cursor_uleb(&code);
	}
	rule->kind = STACKPROF_RULE_CFA_DEREF;
	rule->cfa_addend = (s16)addend;
	return addend <= INT16_MAX && !cursor_more(&code) && !code.failed;
}

static void convert_slot(const struct sp_abi *abi, const struct cfi_cie *cie,
			 const struct cfi_row *row, unsigned int slot, struct stackprof_rule *rule)
{
	const unsigned int reg = slot == STACKPROF_SLOT_RA ? cie->ra : abi->slot_reg[slot];
	enum stackprof_where where = STACKPROF_WHERE_LOST;
	struct cfi_column column;
	s32 saved = 0;

	if (reg == SP_NO_REG)
		return;
	column = row->regs[reg];
	if ((column.how == CFI_UNSPECIFIED || column.how == CFI_SAME) &&
	    reg != cfi_pc_column(abi, cie))
		column = (struct cfi_column){ CFI_IN_REGISTER, (s32)reg };

	if (column.how == CFI_IN_REGISTER && (u32)column.value < STACKPROF_NR_REGS) {
		if (column.value == abi->slot_reg[slot]) {
			where = STACKPROF_WHERE_SAME;
		} else {
			where = STACKPROF_WHERE_REG;
			saved = column.value;
		}
	} else if (column.how == CFI_AT_OFFSET) {
		where = STACKPROF_WHERE_CFA;
		saved = column.value;
	} else if (is_saved_by(cie, &column, abi->slot_reg[STACKPROF_SLOT_FP], &saved)) {
		where = STACKPROF_WHERE_FP;
	}
	rule->where[slot] = where;
	rule->saved[slot] = where == STACKPROF_WHERE_LOST ? 0 : saved;
}

static bool convert_slots(const struct cfi_arch *arch, const struct cfi_cie *cie,
			  const struct cfi_row *row, struct stackprof_rule *rule)
{
	unsigned int slot;

	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++)
		convert_slot(arch->abi, cie, row, slot, rule);
	return rule->where[STACKPROF_SLOT_RA] != STACKPROF_WHERE_LOST && !cfi_moves_sp(arch, row);
}

/* The CFI must agree with the kernel's layout, as far as it goes. */
static bool convert_signal(const struct sp_abi *abi, const struct cfi_cie *cie,
			   const struct cfi_row *row, struct stackprof_rule *rule)
{
	s32 pc_at, at;
	s64 block;
	size_t i;

	if (!is_saved_by(cie, &row->regs[cie->ra], abi->sp, &pc_at) || pc_at < 0)
		return false;
	block = pc_at - (s64)abi->signal_pc * abi->word;

	for (i = 0; i < abi->nr_signal_regs; i++)
		if (abi->signal_regs[i] != SP_NO_REG &&
		    is_saved_by(cie, &row->regs[abi->signal_regs[i]], abi->sp, &at) &&
		    at != block + (s64)i * abi->word)
			return false;

	rule->kind = STACKPROF_RULE_SIGNAL;
	rule->flags = STACKPROF_RULE_PLANTED;
	rule->cfa_offset = (s32)block;
	return true;
}

static bool cfa_above_sp(const struct sp_abi *abi, const struct cfi_program *program, u32 at,
			 u64 sp, s32 *distance)
{
	const struct cfi_cie *cie = program->fde->cie;
	struct stackprof_regs regs = { .pc = program->fde->address + at, .valid = BIT(abi->sp) };
	const struct cfi_context context = { abi->word, &regs, cfi_pc_column(abi, cie), NULL };
	u64 cfa;

	regs.r[abi->sp] = sp;
	if (cfi_compute(&context, cfi_expression(cie->section, &program->row.cfa), NULL, &cfa))
		return false;
	*distance = (s32)(cfa - sp);
	return cfa - sp <= UINT8_MAX;
}

/* One row serves a whole PLT, by working out from the pc how much has been pushed. */
static void add_expanded(struct cfi_compiler *compiler, const struct cfi_program *program,
			 struct stackprof_rule *rule)
{
	const struct sp_abi *abi = compiler->arch->abi;
	const u64 offset = program->fde->offset;
	s32 again;
	u32 at;

	rule->kind = STACKPROF_RULE_CFA;
	rule->flags = STACKPROF_RULE_STUB;
	rule->cfa_reg = abi->sp;
	rule->cfa_addend = 0;
	for (at = program->start; at < program->end && compiler->budget; at++) {
		compiler->budget--;
		if (!cfa_above_sp(abi, program, at, TRIAL_SP, &rule->cfa_offset) ||
		    !cfa_above_sp(abi, program, at, OTHER_TRIAL_SP, &again) ||
		    again != rule->cfa_offset)
			break;
		cfi_add(compiler, offset + at, offset + at + 1, rule);
	}
	cfi_add(compiler, offset + at, offset + program->end, &complex_rule);
}

/*
 * longjmp() and setcontext() describe the stack that they are about to switch to,
 * as if it had called them. Their CFA is the saved context.
 */
static bool loads_context(const struct cfi_arch *arch, const struct cfi_cie *cie,
			  const struct cfi_row *row)
{
	const struct cfi_column *fp = &row->regs[arch->abi->slot_reg[STACKPROF_SLOT_FP]];

	if (row->cfa.how != CFI_IN_REGISTER || row->cfa.value == arch->abi->sp || row->cfa_offset)
		return false;
	return (fp->how == CFI_AT_OFFSET && fp->value > 0) || row->regs[cie->ra].how == CFI_SAME ||
	       (cfi_moves_sp(arch, row) && row->regs[cie->ra].how == CFI_IN_REGISTER);
}

static bool raise_cfa(struct stackprof_rule *rule, s32 distance)
{
	unsigned int slot;

	if (!distance)
		return true;
	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++)
		if (rule->where[slot] == STACKPROF_WHERE_CFA &&
		    __builtin_sub_overflow(rule->saved[slot], distance, &rule->saved[slot]))
			return false;
	return rule->kind == STACKPROF_RULE_CFA &&
	       !__builtin_add_overflow(rule->cfa_offset, distance, &rule->cfa_offset);
}

void cfi_add_row(struct cfi_compiler *compiler, const struct cfi_program *program)
{
	const struct cfi_cie *cie = program->fde->cie;
	const struct cfi_row *row = &program->row;
	const u64 offset = program->fde->offset;
	struct stackprof_rule rule = {};

	if (row->regs[cie->ra].how != CFI_UNDEFINED && row->cfa.how == CFI_UNSPECIFIED)
		return;

	if (row->regs[cie->ra].how == CFI_UNDEFINED) {
		rule.kind = STACKPROF_RULE_ROOT;
	} else if (cie->signal) {
		/* No other rule can say that the caller's pc is no return address. */
		if (!convert_signal(compiler->arch->abi, cie, row, &rule))
			return;
	} else if (loads_context(compiler->arch, cie, row)) {
		rule = cfi_dead_end;
	} else if (!convert_slots(compiler->arch, cie, row, &rule)) {
		rule = complex_rule;
	} else if (!convert_cfa(cie, row, &rule)) {
		if (row->cfa.how == CFI_IS_EXPRESSION) {
			add_expanded(compiler, program, &rule);
			return;
		}
		rule = complex_rule;
	} else if (!raise_cfa(&rule, cfi_cfa_shortfall(compiler->arch, &row->regs[cie->ra]))) {
		return;
	}
	cfi_add(compiler, offset + program->start, offset + program->end, &rule);
}

static void add_section(struct cfi_compiler *compiler, const struct cfi_section *section)
{
	g_autoptr(GPtrArray) suspects = g_ptr_array_new();
	struct cfi_program program;
	guint i;

	for (i = 0; i < section->fdes->len; i++) {
		struct cfi_fde *fde = &g_array_index(section->fdes, struct cfi_fde, i);
		bool suspect = false;

		cfi_program_start(&program, fde);
		while (cfi_program_next(&program)) {
			cfi_add_row(compiler, &program);
			suspect |= cfi_saves_eh_data(compiler->arch, &program.row);
		}
		if (suspect && suspects->len < MAX_SUSPECTS)
			g_ptr_array_add(suspects, fde);
	}
	cfi_lay(compiler, CFI_UNDER);

	for (i = 0; i < suspects->len; i++)
		cfi_apply_errata(compiler, g_ptr_array_index(suspects, i));
	cfi_lay(compiler, CFI_OVER);
}

void cfi_add_dwarf(struct cfi_compiler *compiler)
{
	guint i;

	for (i = 0; i < compiler->sections->len; i++)
		add_section(compiler, g_ptr_array_index(compiler->sections, i));
}
