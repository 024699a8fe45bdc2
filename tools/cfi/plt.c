// SPDX-License-Identifier: GPL-2.0
/* Rules for PLTs, which most linkers leave without CFI. */
#include "tools/cfi/compiler.h"
#include "tools/cfi/machine.h"

#define STUB_ALIGN	16
#define MAX_PLT_BYTES	(16U << 20)

/* The lazy entries all jump to the header, with the same things pushed. */
static void find_header_state(struct cfi_compiler *compiler, u32 start, u32 end,
			      struct cfi_machine *header)
{
	struct cfi_machine machine;
	struct stackprof_rule rule;
	struct cfi_insn insn;
	u32 at;

	cfi_machine_enter(header, compiler->arch);
	machine = *header;
	for (at = start; at < end && cfi_step(compiler->decoder, at, &machine, &insn, &rule);
	     at += insn.size) {
		if (insn.flow == CFI_FLOW_JUMP && cfi_is_direct(&insn) &&
		    cfi_target(&insn, at) == start) {
			*header = machine;
			return;
		}
		if (insn.flow >= CFI_FLOW_JUMP)
			cfi_machine_enter(&machine, compiler->arch);
	}
}

/* Stubs run straight to a jump. Anything else, such as a retpoline, is left alone. */
static bool add_stubs(struct cfi_compiler *compiler, u32 start, u32 end)
{
	struct cfi_machine machine;
	struct stackprof_rule rule;
	bool padding = false;
	struct cfi_insn insn;
	u32 at;

	find_header_state(compiler, start, end, &machine);
	for (at = start; at < end; at += insn.size) {
		if (!cfi_step(compiler->decoder, at, &machine, &insn, &rule) || !rule.kind ||
		    insn.condition || insn.flow == CFI_FLOW_CALL || insn.flow == CFI_FLOW_RETURN)
			return false;
		if (cfi_is_direct(&insn) && cfi_target(&insn, at) > start &&
		    cfi_target(&insn, at) < end)
			return false;

		/* Where things were pushed, it matters which stub the bytes after a jump are in. */
		padding &= insn.flow == CFI_FLOW_NOP || (at - start) % STUB_ALIGN;
		rule.flags = STACKPROF_RULE_STUB;
		if (!padding)
			cfi_add(compiler, at, MIN((u64)at + insn.size, end), &rule);
		if (insn.flow >= CFI_FLOW_JUMP) {
			padding = !cfi_machine_has_left(&machine);
			cfi_machine_enter(&machine, compiler->arch);
		}
	}
	return true;
}

static void add_leaves(struct cfi_compiler *compiler, u32 start, u32 end)
{
	struct stackprof_rule rule = cfi_entry_rule(compiler->arch->abi);

	rule.flags = STACKPROF_RULE_STUB;
	cfi_add(compiler, start, end, &rule);
}

void cfi_add_plt(struct cfi_compiler *compiler)
{
	static const char *const names[] = { ".plt", ".plt.got", ".plt.sec", ".plt.bnd", ".iplt" };
	GElf_Shdr header;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		GArray *pending = compiler->pending;
		const guint before = pending->len;
		u64 end;

		if (!elf_file_section(compiler->file, names[i], &header) ||
		    !(header.sh_flags & SHF_EXECINSTR) ||
		    __builtin_add_overflow(header.sh_offset, header.sh_size, &end) ||
		    end > INT32_MAX || header.sh_size > MAX_PLT_BYTES)
			continue;

		if (compiler->arch->plt_is_leaf)
			add_leaves(compiler, header.sh_offset, end);
		else if (!add_stubs(compiler, header.sh_offset, end))
			g_array_set_size(pending, before);
	}
	cfi_lay(compiler, CFI_OVER);
}
