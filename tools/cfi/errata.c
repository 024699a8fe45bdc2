// SPDX-License-Identifier: GPL-2.0
/* Known faults in the CFI of functions that save scratch registers. */
#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"

/* Its CFI tells of what the PLT pushed one instruction late. */
bool cfi_resolver_entry(const struct cfi_arch *arch, const struct cfi_fde *fde,
			struct cfi_program *program)
{
	if (!arch->plt_pushes)
		return false;

	cfi_program_start(program, fde);
	while (cfi_program_next(program) && !program->row.cfa_offset) {
		if (cfi_cfa_shortfall(arch, &program->row.regs[fde->cie->ra])) {
			program->start = 0;
			return true;
		}
	}
	return false;
}

void cfi_apply_errata(struct cfi_compiler *compiler, const struct cfi_fde *fde)
{
	struct cfi_program program;

	cfi_mark_thrower(compiler, fde);
	if (cfi_resolver_entry(compiler->arch, fde, &program))
		cfi_add_row(compiler, &program);
}
