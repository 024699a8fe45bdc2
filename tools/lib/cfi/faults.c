// SPDX-License-Identifier: GPL-2.0
/* Known faults in the CFI of libgcc's unwinder and of ld.so's lazy resolver. */
#include "lib/cfi/compiler.h"
#include "lib/cfi/dwarf_frames.h"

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

/* The ends of the last call to a hook and of the direct call just before it. */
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

/*
 * To throw, libgcc has a callee overwrite its saved registers and return address
 * with the handler's, calls an empty hook for debuggers, and leaves. The CFI does
 * not show it. The time goes in its other calls, and only those keep their rules.
 */
static void mark_thrower(struct cfi_compiler *compiler, const struct cfi_fde *fde)
{
	g_autofree u8 *code = elf_file_read(compiler->file, fde->offset, fde->size);
	const struct sp_abi *abi = compiler->arch->abi;
	u32 install, hook, length, from = 0;

	if (!code || !find_throw(abi, fde, code, &install, &hook))
		return;

	for (length = 0; length <= fde->size; length++) {
		const enum call_kind kind = call_before(abi, fde, code, length);

		if (!kind || (length >= install &&
			      length <= hook + (kind == CALL_DIRECT ? 0 : AFTER_HOOK)))
			continue;
		cfi_add(compiler, fde->offset + from, fde->offset + length - 1, &cfi_dead_end);
		from = length;
	}
	cfi_add(compiler, fde->offset + from, fde->offset + fde->size, &cfi_dead_end);
}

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

void cfi_mark_faults(struct cfi_compiler *compiler, const struct cfi_fde *fde)
{
	struct cfi_program program;

	if (fde->size <= MAX_THROWER_BYTES)
		mark_thrower(compiler, fde);
	if (cfi_resolver_entry(compiler->arch, fde, &program))
		cfi_add_row(compiler, &program);
}
