// SPDX-License-Identifier: GPL-2.0
/*
 * To throw, libgcc has a callee, the installer, overwrite its saved registers and
 * return address with the handler's. It then calls an empty hook for debuggers, and
 * leaves. The CFI does not show it.
 */
#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"
#include "tools/cfi/machine.h"

#define MAX_THROWER_BYTES	4096
#define MAX_HOOK_BYTES		8
/* How far the end of a throw reaches, before and after the call to the hook. */
#define BEFORE_HOOK		64
#define AFTER_HOOK		128

enum call_kind {
	CALL_NONE,
	CALL_INDIRECT,		/* or bytes that look like one */
	CALL_DIRECT,
	CALL_HOOK,
};

/* The call that ends @length bytes into a function. */
static enum call_kind call_before(const struct sp_abi *abi, const struct cfi_fde *fde,
				  const u8 *code, u32 length)
{
	const struct cfi_fde *callee;
	enum sp_call call;
	s64 target;

	if (length < SP_CALL_BYTES || length % abi->code_align)
		return CALL_NONE;
	call = abi->decode_call(code + length - SP_CALL_BYTES, &target);
	if (call != SP_CALL_DIRECT)
		return call == SP_CALL_INDIRECT ? CALL_INDIRECT : CALL_NONE;

	target += fde->offset + length;
	if (target != (u32)target)
		return CALL_NONE;
	callee = cfi_section_find(fde->cie->section, target);
	/* A PLT may have no FDE. */
	if (!callee || callee->offset != target)
		return CALL_INDIRECT;
	return callee->size <= MAX_HOOK_BYTES ? CALL_HOOK : CALL_DIRECT;
}

/* The ends of the calls to the installer and to the hook. */
static bool find_throw(const struct sp_abi *abi, const struct cfi_fde *fde, const u8 *code,
		       u32 *install, u32 *hook)
{
	for (*hook = fde->size; *hook; --*hook)
		if (call_before(abi, fde, code, *hook) == CALL_HOOK)
			break;
	for (*install = *hook; *install && *hook - *install < BEFORE_HOOK; --*install)
		if (call_before(abi, fde, code, *install) == CALL_DIRECT)
			return true;
	return false;
}

static u8 *read_code(const struct elf_file *file, const struct cfi_fde *fde)
{
	return fde->size <= MAX_THROWER_BYTES ? elf_file_read(file, fde->offset, fde->size) : NULL;
}

/*
 * A thrower's first call fills in a struct _Unwind_Context in its frame, from its
 * CFA and its return address. Nothing overwrites that copy of the address.
 */
static bool find_kept_return(struct cfi_compiler *compiler, const struct cfi_fde *fde, s32 *saved)
{
	const struct cfi_arch *arch = compiler->arch;
	struct cfi_value context, cfa, ra;
	struct cfi_machine machine;
	struct stackprof_rule rule;
	struct cfi_insn insn;
	u32 at = 0;

	if (!arch->context_ra)
		return false;

	cfi_machine_enter(&machine, arch);
	do {
		context = cfi_get(&machine, arch->arguments[0], arch->context_ra);
		cfa = cfi_get(&machine, arch->arguments[1], 0);
		ra = cfi_get(&machine, arch->arguments[2], 0);
		if (at >= fde->size ||
		    !cfi_step(compiler->decoder, fde->offset + at, &machine, &insn, &rule))
			return false;
		at += insn.size;
	} while (insn.flow < CFI_FLOW_SYSCALL);

	*saved = context.number;
	return insn.flow == CFI_FLOW_CALL && context.kind == CFI_VALUE_FRAME && *saved < 0 &&
	       cfa.kind == CFI_VALUE_FRAME && !cfa.number &&
	       ra.kind == CFI_VALUE_SLOT && ra.number == STACKPROF_SLOT_RA;
}

/* The caller's other registers are gone for good. */
static struct stackprof_rule rule_while_installing(struct cfi_compiler *compiler,
						   const struct cfi_fde *fde, u32 install)
{
	const struct stackprof_rule *own = cfi_rule_at(compiler, fde->offset + install - 1);
	struct stackprof_rule rule = cfi_dead_end;
	s32 saved;

	if (own && own->kind == STACKPROF_RULE_CFA && find_kept_return(compiler, fde, &saved)) {
		rule.flags = STACKPROF_RULE_INFERRED;
		rule.cfa_reg = own->cfa_reg;
		rule.cfa_offset = own->cfa_offset;
		rule.where[STACKPROF_SLOT_RA] = STACKPROF_WHERE_CFA;
		rule.saved[STACKPROF_SLOT_RA] = saved;
	}
	return rule;
}

/* The time goes in its calls. Of its own instructions, any might come after the installer. */
void cfi_mark_thrower(struct cfi_compiler *compiler, const struct cfi_fde *fde)
{
	g_autofree u8 *code = read_code(compiler->file, fde);
	const struct sp_abi *abi = compiler->arch->abi;
	u32 install, hook, length, from = 0;
	struct stackprof_rule rule;

	if (!code || !find_throw(abi, fde, code, &install, &hook))
		return;

	for (length = 0; length <= fde->size; length++) {
		const enum call_kind kind = call_before(abi, fde, code, length);

		if (!kind || (length > install &&
			      length <= hook + (kind == CALL_DIRECT ? 0 : AFTER_HOOK)))
			continue;
		cfi_add(compiler, fde->offset + from, fde->offset + length - 1, &cfi_dead_end);
		from = length;
	}
	cfi_add(compiler, fde->offset + from, fde->offset + fde->size, &cfi_dead_end);

	rule = rule_while_installing(compiler, fde, install);
	cfi_add(compiler, fde->offset + install - 1, fde->offset + install, &rule);
}
