// SPDX-License-Identifier: GPL-2.0
/* Known faults in CFI that inference cannot put right. */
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

/* Hand-written CFI with the sign of its offsets wrong puts the return address below the sp. */
void cfi_drop_impossible(struct cfi_compiler *compiler)
{
	const struct sp_abi *abi = compiler->arch->abi;
	guint i;

	if (abi->slot_reg[STACKPROF_SLOT_RA] != SP_NO_REG)
		return;
	for (i = 0; i < compiler->rules->len; i++) {
		struct stackprof_rule *rule = g_ptr_array_index(compiler->rules, i);

		if (rule->kind == STACKPROF_RULE_CFA && rule->cfa_reg == abi->sp &&
		    rule->where[STACKPROF_SLOT_RA] == STACKPROF_WHERE_CFA &&
		    (s64)rule->cfa_offset + rule->saved[STACKPROF_SLOT_RA] < 0)
			*rule = (struct stackprof_rule){ .kind = STACKPROF_RULE_NONE };
	}
}
