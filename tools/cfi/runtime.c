// SPDX-License-Identifier: GPL-2.0
/*
 * The places in a C library or vDSO where stacks begin or are crossed, and where
 * the CFI is missing or wrong: new threads, fibers and signals.
 */
#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"
#include "tools/cfi/machine.h"

/* The child of a clone branches to its root from at most this far before it. */
#define CLONE_REACH	128
#define MAX_ROOTS	64
#define MAX_MATCHES	8
#define MAX_SEARCHED	(256U << 20)

/*
 * glibc ends the CFI of clone() before the system call, or lets it run on as if
 * the child had a caller. The rules here are the parent's.
 */
static bool add_clone_from(struct cfi_compiler *compiler, u32 start, u32 root)
{
	const struct stackprof_rule *known = cfi_rule_at(compiler, start) ?:
					     cfi_rule_at(compiler, start - 1);
	bool branched = false;
	struct cfi_machine machine;
	struct stackprof_rule rule;
	struct cfi_insn insn;
	u32 at;

	if (!known || !cfi_machine_resume(&machine, compiler->arch, known))
		return false;

	for (at = start; at < root; at += insn.size) {
		known = cfi_rule_at(compiler, at);
		if (known && branched)
			return true;
		if (!cfi_step(compiler->decoder, at, &machine, &insn, &rule) || !rule.kind ||
		    (insn.flow == CFI_FLOW_SYSCALL ? at != start : at == start))
			return false;

		if (known)
			rule = *known;
		if (at != start && !branched)
			rule.flags |= STACKPROF_RULE_CLONE;
		cfi_add(compiler, at, (u64)at + insn.size, &rule);

		if (insn.flow == CFI_FLOW_RETURN && !insn.condition)
			return branched && cfi_machine_has_left(&machine);
		branched |= insn.condition &&
			    (at + insn.size == root ||
			     (cfi_is_direct(&insn) && cfi_target(&insn, at) == root));
	}
	return branched;
}

static void add_clone_before(struct cfi_compiler *compiler, u32 root)
{
	u32 start;

	for (start = root - MIN(root, CLONE_REACH); start < root; start++) {
		const guint before = compiler->pending->len;

		if (add_clone_from(compiler, start, root))
			return;
		g_array_set_size(compiler->pending, before);
	}
}

static void add_clones(struct cfi_compiler *compiler)
{
	unsigned int nr_roots = 0;
	guint i;

	for (i = 0; i < compiler->spans->len && nr_roots < MAX_ROOTS; i++) {
		const struct cfi_span *span = &g_array_index(compiler->spans, struct cfi_span, i);
		const struct stackprof_rule *rule = g_ptr_array_index(compiler->rules, span->rule);

		if (rule->kind == STACKPROF_RULE_ROOT) {
			add_clone_before(compiler, span->start);
			nr_roots++;
		}
	}
}

/* Bytes in the middle of a function could be an operand, or data. */
static bool may_start_function(const struct cfi_compiler *compiler, u32 offset)
{
	const struct cfi_fde *fde = cfi_sections_find(compiler->sections, offset);

	return (!fde || fde->offset == offset) && offset &&
	       !(offset % compiler->arch->abi->code_align);
}

static void add_matches(struct cfi_compiler *compiler, const struct cfi_signature *signature,
			const u8 *code, u32 size, u32 offset)
{
	const struct sp_abi *abi = compiler->arch->abi;
	struct stackprof_rule rule = cfi_root;
	unsigned int left = MAX_MATCHES;
	const u8 *at;

	if (signature->signal_pc) {
		rule.kind = STACKPROF_RULE_SIGNAL;
		rule.cfa_offset = signature->signal_pc - abi->signal_pc * abi->word;
	}
	rule.flags = STACKPROF_RULE_PLANTED;

	for (at = code; (at = memmem(at, code + size - at, signature->code, signature->size));
	     at++) {
		const u64 found = offset + (at - code), start = found + signature->skip;
		const u64 end = start + signature->length;

		if (signature->later_at && (signature->later_at >= code + size - at ||
					    at[signature->later_at] != signature->later))
			continue;
		if (signature->switches)
			cfi_add(compiler, start, end, &cfi_dead_end);
		else if (may_start_function(compiler, found))
			cfi_add(compiler, start - !signature->skip, end, &rule);
		else
			continue;
		if (!--left)
			break;
	}
}

static void add_signatures(struct cfi_compiler *compiler)
{
	const struct elf_file *file = compiler->file;
	const struct cfi_signature *signature;
	u64 left = MAX_SEARCHED;
	size_t i;

	for (i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		g_autofree u8 *code = NULL;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    segment->p_filesz > left || segment->p_offset > INT32_MAX)
			continue;
		left -= segment->p_filesz;
		code = elf_file_read(file, segment->p_offset, segment->p_filesz);
		for (signature = compiler->arch->signatures; code && signature->code; signature++)
			add_matches(compiler, signature, code, segment->p_filesz,
				    segment->p_offset);
	}
}

/* Searching all the code of every file would cost more than compiling its CFI. */
static bool holds_runtime(const struct cfi_compiler *compiler)
{
	const struct elf_file *file = compiler->file;

	return !elf_file_dynamic(file, DT_NEEDED) || elf_file_soname_starts(file, "libc.so") ||
	       elf_file_soname_starts(file, "libpthread.so");
}

void cfi_add_signatures(struct cfi_compiler *compiler)
{
	if (holds_runtime(compiler))
		add_signatures(compiler);
	cfi_lay(compiler, CFI_OVER);
}

void cfi_add_clones(struct cfi_compiler *compiler)
{
	if (holds_runtime(compiler))
		add_clones(compiler);
	cfi_lay(compiler, CFI_OVER);
}
