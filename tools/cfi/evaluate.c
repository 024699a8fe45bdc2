// SPDX-License-Identifier: GPL-2.0
/* One step of a walk by a file's own DWARF, with every register that it recovers. */
#include "tools/cfi/cfi.h"
#include "tools/cfi/dwarf_frames.h"

struct cfi_evaluator {
	struct elf_file *file;
	const struct cfi_arch *arch;
	GPtrArray *sections;
};

struct step {
	const struct cfi_arch *arch;
	const struct cfi_cie *cie;
	const struct cfi_row *row;
	struct cfi_context context;
	u64 cfa;
};

struct cfi_evaluator *cfi_evaluator_new(int fd, const char *path)
{
	struct elf_file *file = elf_file_open(fd, path, NULL), *debug;
	struct cfi_evaluator *evaluator;

	if (!file)
		return NULL;

	debug = cfi_debug_file(file, path, NULL);
	evaluator = g_new(struct cfi_evaluator, 1);
	evaluator->file = file;
	evaluator->arch = cfi_arch_of(file);
	evaluator->sections = cfi_sections(file, debug);
	if (debug)
		elf_file_close(debug);

	if (evaluator->arch && evaluator->sections->len)
		return evaluator;
	cfi_evaluator_free(evaluator);
	return NULL;
}

void cfi_evaluator_free(struct cfi_evaluator *evaluator)
{
	if (!evaluator)
		return;
	g_ptr_array_unref(evaluator->sections);
	elf_file_close(evaluator->file);
	g_free(evaluator);
}

static u64 wrap(const struct step *step, u64 value)
{
	return step->context.word == sizeof(u32) ? (u32)value : value;
}

static enum stackprof_end find_cfa(struct step *step)
{
	const struct cfi_column *cfa = &step->row->cfa;

	if (cfa->how == CFI_IS_EXPRESSION)
		return cfi_compute(&step->context, cfi_expression(step->cie->section, cfa), NULL,
				   &step->cfa);
	if (cfa->how != CFI_IN_REGISTER || !cfi_register(&step->context, cfa->value, &step->cfa))
		return STACKPROF_END_NO_RULE;
	step->cfa = wrap(step, step->cfa + step->row->cfa_offset);
	return 0;
}

static enum stackprof_end recover(const struct step *step, unsigned int reg, u64 *value)
{
	const struct cfi_column *column = &step->row->regs[reg];
	const struct cfi_context *context = &step->context;
	enum stackprof_end end;

	switch (column->how) {
	case CFI_UNSPECIFIED:
	case CFI_SAME:
		*value = context->regs->r[reg];
		return context->regs->valid & BIT(reg) ? 0 : STACKPROF_END_NO_RULE;
	case CFI_IN_REGISTER:
		return cfi_register(context, column->value, value) ? 0 : STACKPROF_END_NO_RULE;
	case CFI_AT_OFFSET:
		return cfi_load(context, step->cfa + column->value, value);
	case CFI_IS_OFFSET:
		*value = wrap(step, step->cfa + column->value);
		return 0;
	case CFI_AT_EXPRESSION:
	case CFI_IS_EXPRESSION:
		end = cfi_compute(context, cfi_expression(step->cie->section, column), &step->cfa,
				  value);
		if (end || column->how == CFI_IS_EXPRESSION)
			return end;
		return cfi_load(context, *value, value);
	default:
		return STACKPROF_END_NO_RULE;
	}
}

static enum stackprof_end take_step(struct step *step, struct stackprof_regs *caller)
{
	const struct sp_abi *abi = step->arch->abi;
	enum stackprof_end end;
	unsigned int reg;

	end = find_cfa(step) ?: recover(step, step->cie->ra, &caller->pc);
	if (end)
		return end;

	caller->r[abi->sp] = wrap(step, step->cfa - abi->cfa_above_sp +
				  cfi_cfa_shortfall(step->arch, &step->row->regs[step->cie->ra]));
	caller->valid = BIT(abi->sp);
	if (cfi_moves_sp(step->arch, step->row)) {
		end = recover(step, abi->sp, &caller->r[abi->sp]);
		if (end)
			return end;
	}

	/* Scratch registers too: a caller's CFI uses one only if it knows that it is kept. */
	for (reg = 0; reg < STACKPROF_NR_REGS; reg++)
		if (reg != abi->sp && reg != step->cie->ra && !recover(step, reg, &caller->r[reg]))
			caller->valid |= BIT(reg);
	return 0;
}

static bool find_row(const struct cfi_section *section, u32 offset, struct cfi_program *program)
{
	const struct cfi_fde *fde = cfi_section_find(section, offset);

	if (!fde)
		return false;
	cfi_program_start(program, fde);
	while (cfi_program_next(program))
		if (offset - fde->offset < program->end)
			return true;
	return false;
}

int cfi_evaluate(struct cfi_evaluator *evaluator, struct sp_walk *walk, u32 offset)
{
	const struct sp_abi *abi = evaluator->arch->abi;
	struct stackprof_regs caller = {};
	struct cfi_program program, resolver;
	enum stackprof_end end;
	struct step step;
	guint i = 0;

	if (walk->abi != abi)
		return -1;
	while (!find_row(g_ptr_array_index(evaluator->sections, i), offset, &program))
		if (++i == evaluator->sections->len)
			return -1;
	if (!program.start && cfi_resolver_entry(evaluator->arch, program.fde, &resolver))
		program = resolver;

	step = (struct step){
		.arch = evaluator->arch,
		.cie = program.fde->cie,
		.row = &program.row,
		.context = { abi->word, &walk->regs, cfi_pc_column(abi, program.fde->cie), walk },
	};
	end = take_step(&step, &caller);
	if (!end)
		walk->regs = caller;
	return end;
}
