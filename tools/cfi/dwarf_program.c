// SPDX-License-Identifier: GPL-2.0
/* The call frame instructions of DWARF 5, section 6.4.2, and GNU's additions. */
#include <dwarf.h>

#include "tools/cfi/dwarf_frames.h"

#define PRIMARY_OPCODE	0xc0
#define PRIMARY_OPERAND	0x3f

static s32 narrow(struct cfi_program *program, s64 value)
{
	program->code.failed |= value != (s32)value;
	return (s32)value;
}

static s32 factored(struct cfi_program *program, bool is_signed)
{
	s64 offset = (s64)cursor_leb(&program->code, is_signed);

	program->code.failed |= __builtin_mul_overflow(offset, program->fde->cie->data_factor,
						       &offset);
	return narrow(program, offset);
}

static s32 operand(struct cfi_program *program)
{
	return narrow(program, (s64)cursor_uleb(&program->code));
}

static s32 expression(struct cfi_program *program)
{
	s32 place = (s32)(program->code.at - program->fde->cie->section->bytes);

	cursor_block(&program->code);
	return place;
}

static void set(struct cfi_program *program, u64 reg, enum cfi_how how, s32 value)
{
	if (reg < STACKPROF_NR_REGS)
		program->row.regs[reg] = (struct cfi_column){ how, value };
}

static void restore(struct cfi_program *program, u64 reg)
{
	if (reg < STACKPROF_NR_REGS)
		program->row.regs[reg] = program->fde->cie->initial.regs[reg];
}

static void run_register_instruction(struct cfi_program *program, u8 opcode)
{
	u64 reg = cursor_uleb(&program->code);

	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set(program, reg, CFI_AT_OFFSET,
		    factored(program, opcode == DW_CFA_offset_extended_sf));
		break;
	case DW_CFA_GNU_negative_offset_extended:
		set(program, reg, CFI_AT_OFFSET, narrow(program, -(s64)factored(program, false)));
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set(program, reg, CFI_IS_OFFSET, factored(program, opcode == DW_CFA_val_offset_sf));
		break;
	case DW_CFA_restore_extended:
		restore(program, reg);
		break;
	case DW_CFA_undefined:
		set(program, reg, CFI_UNDEFINED, 0);
		break;
	case DW_CFA_same_value:
		set(program, reg, CFI_SAME, 0);
		break;
	case DW_CFA_register:
		set(program, reg, CFI_IN_REGISTER, operand(program));
		break;
	case DW_CFA_expression:
		set(program, reg, CFI_AT_EXPRESSION, expression(program));
		break;
	case DW_CFA_val_expression:
		set(program, reg, CFI_IS_EXPRESSION, expression(program));
		break;
	default:
		program->code.failed = true;
	}
}

static void run_instruction(struct cfi_program *program, u8 opcode)
{
	struct cfi_row *row = &program->row;

	switch (opcode) {
	case DW_CFA_nop:
	/* Every return address loses its signature, whether it has one or not. */
	case DW_CFA_AARCH64_negate_ra_state:
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(&program->code);
		break;
	case DW_CFA_def_cfa:
		row->cfa = (struct cfi_column){ CFI_IN_REGISTER, operand(program) };
		row->cfa_offset = operand(program);
		break;
	case DW_CFA_def_cfa_sf:
		row->cfa = (struct cfi_column){ CFI_IN_REGISTER, operand(program) };
		row->cfa_offset = factored(program, true);
		break;
	case DW_CFA_def_cfa_register:
		row->cfa = (struct cfi_column){ CFI_IN_REGISTER, operand(program) };
		break;
	case DW_CFA_def_cfa_offset:
		row->cfa_offset = operand(program);
		break;
	case DW_CFA_def_cfa_offset_sf:
		row->cfa_offset = factored(program, true);
		break;
	case DW_CFA_def_cfa_expression:
		row->cfa = (struct cfi_column){ CFI_IS_EXPRESSION, expression(program) };
		break;
	case DW_CFA_remember_state:
		if (program->nr_remembered == CFI_MAX_REMEMBERED)
			program->code.failed = true;
		else
			program->remembered[program->nr_remembered++] = *row;
		break;
	case DW_CFA_restore_state:
		if (!program->nr_remembered)
			program->code.failed = true;
		else
			*row = program->remembered[--program->nr_remembered];
		break;
	default:
		run_register_instruction(program, opcode);
	}
}

/* Run up to the next change of location, and return its distance in bytes. */
static u64 run_to_advance(struct cfi_program *program)
{
	const struct cfi_cie *cie = program->fde->cie;
	struct cursor *code = &program->code;
	u64 distance = 0;

	while (!distance && cursor_more(code) && !code->failed) {
		const u8 opcode = cursor_byte(code), low = opcode & PRIMARY_OPERAND;

		switch (opcode & PRIMARY_OPCODE ?: opcode) {
		case DW_CFA_advance_loc:
			distance = low * cie->code_factor;
			break;
		case DW_CFA_advance_loc1:
		case DW_CFA_advance_loc2:
		case DW_CFA_advance_loc4:
			distance = cursor_unsigned(code, 1U << (opcode - DW_CFA_advance_loc1)) *
				   cie->code_factor;
			break;
		case DW_CFA_set_loc:
			distance = cfi_pointer(cie->section, code, cie->encoding) -
				   (program->fde->address + program->start);
			code->failed |= (s64)distance < 0;
			break;
		case DW_CFA_offset:
			set(program, low, CFI_AT_OFFSET, factored(program, false));
			break;
		case DW_CFA_restore:
			restore(program, low);
			break;
		default:
			run_instruction(program, opcode);
		}
	}
	return distance;
}

void cfi_program_start(struct cfi_program *program, const struct cfi_fde *fde)
{
	program->row = fde->cie->initial;
	program->end = 0;
	program->fde = fde;
	program->code = cfi_cursor(fde->cie->section, fde->program, fde->program_end);
	program->nr_remembered = 0;
}

bool cfi_program_next(struct cfi_program *program)
{
	const u32 left = program->fde->size - program->end;
	u64 distance;

	if (!left)
		return false;
	program->start = program->end;
	distance = run_to_advance(program);
	program->end += distance && distance < left ? distance : left;
	return !program->code.failed;
}

bool cfi_program_initial(struct cfi_cie *cie, u32 from, u32 to)
{
	const struct cfi_fde fde = { .cie = cie, .size = 1, .program = from, .program_end = to };
	struct cfi_program program;

	cfi_program_start(&program, &fde);
	if (!cfi_program_next(&program) || cursor_more(&program.code))
		return false;
	cie->initial = program.row;
	return true;
}
