// SPDX-License-Identifier: GPL-2.0
/* The entry point, where it has CFI or cannot be followed. */
#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"

#define MAX_BYTES_TO_CALL	48

/* With no decoder to follow it, the entry point is known only as far as its first call. */
static void add_up_to_call(struct cfi_compiler *compiler, u32 offset)
{
	const struct elf_file *file = compiler->file;
	const struct sp_abi *abi = compiler->arch->abi;
	g_autofree u8 *code = elf_file_read_at(file, file->header.e_entry, MAX_BYTES_TO_CALL);
	unsigned int end;
	s64 target;

	for (end = SP_CALL_BYTES; code && end <= MAX_BYTES_TO_CALL; end += abi->code_align) {
		if (abi->decode_call(code + end - SP_CALL_BYTES, &target) != SP_CALL_NONE) {
			cfi_add(compiler, offset, (u64)offset + end, &cfi_root);
			return;
		}
	}
}

static bool ends_as_root(const struct cfi_compiler *compiler, const struct cfi_fde *fde)
{
	const struct stackprof_rule *rule = cfi_rule_at(compiler, fde->offset + fde->size - 1);

	return rule && rule->kind == STACKPROF_RULE_ROOT;
}

u32 cfi_add_entry_point(struct cfi_compiler *compiler)
{
	const struct elf_file *file = compiler->file;
	const bool is_program = file->header.e_type == ET_EXEC || elf_file_segment(file, PT_INTERP);
	const struct cfi_fde *fde;
	u64 offset;

	if (!file->header.e_entry || !elf_file_offset(file, file->header.e_entry, &offset) ||
	    offset >= UINT32_MAX)
		return 0;

	/*
	 * An entry point written in C has CFI, which takes argc for a return address.
	 * That of arm64's ld.so says that it is a root only from its second instruction.
	 */
	fde = cfi_sections_find(compiler->sections, offset);
	if (fde && fde->offset == offset && (is_program || ends_as_root(compiler, fde))) {
		cfi_add(compiler, offset, offset + fde->size, &cfi_root);
		cfi_lay(compiler, CFI_OVER);
	}

	/* Old linkers gave every library one; a real one, as in ld.so, needs no other library. */
	if (!is_program && elf_file_dynamic(compiler->file, DT_NEEDED))
		return 0;
	if (compiler->decoder)
		return offset;
	add_up_to_call(compiler, offset);
	cfi_lay(compiler, CFI_UNDER);
	return 0;
}
