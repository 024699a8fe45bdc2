// SPDX-License-Identifier: GPL-2.0
/*
 * cfi-hidden FILE [list]: compiles a table as if the file had no CFI, and holds it against the
 * CFI at each instruction, but for padding. Also counts where the real table overrules the CFI.
 * With "list", prints the address of each run of instructions that is not in agreement.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

#include "tools/base/clock.h"
#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"
#include "tools/cfi/insn.h"

enum outcome { AGREED, DIFFERED, UNCLAIMED, OTHER_BASE, OVERRULED, NR_OUTCOMES };

static const char *const names[] = { "agreed", "differed", "unclaimed", "other_base", "overruled" };

static const struct sp_abi *abi;
static u64 counts[NR_OUTCOMES];
static bool lists;

/* Until a register is changed, and once it is restored, it is in two places. */
static bool slots_agree(const struct stackprof_rule *a, const struct stackprof_rule *b,
			unsigned int slot, bool at_call)
{
	if (a->where[slot] == b->where[slot])
		return a->saved[slot] == b->saved[slot];
	if (a->where[slot] == STACKPROF_WHERE_LOST || b->where[slot] == STACKPROF_WHERE_LOST)
		return false;
	return !at_call || (a->where[slot] && b->where[slot]);
}

/* The frame pointer points at the place where the other rule says that it was saved. */
static bool is_frame_record(const struct stackprof_rule *by_fp, const struct stackprof_rule *other)
{
	return by_fp->kind == STACKPROF_RULE_CFA && by_fp->cfa_reg == abi->chain.reg &&
	       other->where[STACKPROF_SLOT_FP] == STACKPROF_WHERE_CFA &&
	       other->saved[STACKPROF_SLOT_FP] == -by_fp->cfa_offset;
}

static enum outcome compare(const struct stackprof_rule *found, const struct stackprof_rule *cfi,
			    bool at_call)
{
	unsigned int slot;

	if (!found)
		return UNCLAIMED;
	if (found->kind == STACKPROF_RULE_ROOT || cfi->kind == STACKPROF_RULE_ROOT ||
	    found->kind == STACKPROF_RULE_SIGNAL || cfi->kind == STACKPROF_RULE_SIGNAL)
		return found->kind == cfi->kind ? AGREED : DIFFERED;
	if (cfi->kind == STACKPROF_RULE_COMPLEX)
		return OTHER_BASE;
	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++)
		if (!slots_agree(found, cfi, slot, at_call))
			return DIFFERED;
	if (found->kind != cfi->kind || found->cfa_reg != cfi->cfa_reg)
		return is_frame_record(found, cfi) ? AGREED : OTHER_BASE;
	if (found->kind == STACKPROF_RULE_CFA_DEREF && found->cfa_offset != cfi->cfa_offset)
		return OTHER_BASE;
	return found->cfa_offset == cfi->cfa_offset && found->cfa_addend == cfi->cfa_addend ?
	       AGREED : DIFFERED;
}

static void describe(GString *text, const char *whose, const struct stackprof_rule *rule)
{
	unsigned int slot;

	if (!rule)
		return;
	g_string_append_printf(text, "  %s: kind %u r%u%+d", whose, rule->kind, rule->cfa_reg,
			       rule->cfa_offset);
	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++)
		g_string_append_printf(text, " %u:%d", rule->where[slot], rule->saved[slot]);
}

static void count(enum outcome outcome, u64 address, const struct stackprof_rule *found,
		  const struct stackprof_rule *cfi)
{
	static enum outcome last;
	static u64 first, length;
	static GString *rules;

	counts[outcome]++;
	if (outcome != last && lists) {
		if (last != AGREED)
			printf("%s at %#llx %llu%s\n", names[last], first, length, rules->str);
		rules = g_string_truncate(rules ?: g_string_new(NULL), 0);
		describe(rules, "inferred", found);
		describe(rules, "CFI", cfi);
		last = outcome;
		first = address;
		length = 0;
	}
	length++;
}

static bool overrules(const struct stackprof_rule *rule)
{
	return rule && (rule->flags & STACKPROF_RULE_INFERRED);
}

/* Where the real table overrules the CFI, the two are counted as differing if they do. */
static void compare_function(const struct cfi_compiler *hidden, const struct cfi_compiler *plain,
			     const struct cfi_compiler *real, const struct cfi_fde *fde)
{
	const struct stackprof_rule *cfi;
	struct cfi_insn insn;
	enum outcome outcome;
	u32 at;

	for (at = fde->offset; at - fde->offset < fde->size &&
	     cfi_decode(hidden->decoder, at, &insn); at += insn.size) {
		cfi = cfi_rule_at(plain, at);
		if (!cfi || insn.flow == CFI_FLOW_NOP)
			continue;
		outcome = compare(cfi_rule_at(hidden, at), cfi, insn.flow == CFI_FLOW_CALL);
		if (overrules(cfi_rule_at(real, at)) && outcome != UNCLAIMED)
			outcome = OVERRULED;
		count(outcome, fde->address + (at - fde->offset), cfi_rule_at(hidden, at), cfi);
	}
}

int main(int argc, char **argv)
{
	const int fd = argc > 1 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
	struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, argv[1], NULL);
	struct cfi_compiler hidden, plain, real;
	const struct cfi_section *section;
	u64 began;
	guint i;

	if (!file || !cfi_arch_of(file) || !cfi_arch_of(file)->decoder)
		errx(2, "usage: cfi-hidden ELF-FILE [list]");
	abi = cfi_arch_of(file)->abi;
	lists = argc > 2;

	cfi_compiler_init(&plain, file);
	plain.sections = cfi_sections(file, NULL);
	if (!plain.sections->len)
		errx(1, "%s has no CFI", argv[1]);
	cfi_add_dwarf(&plain);
	cfi_compiler_init(&real, file);
	real.sections = g_ptr_array_ref(plain.sections);
	cfi_gather(&real);

	began = monotonic_now();
	cfi_compiler_init(&hidden, file);
	hidden.sections = g_ptr_array_new();
	cfi_gather(&hidden);
	printf("milliseconds %llu\n", (monotonic_now() - began) / NSEC_PER_MSEC);

	section = g_ptr_array_index(plain.sections, 0);
	for (i = 0; i < section->fdes->len; i++)
		compare_function(&hidden, &plain, &real,
				 &g_array_index(section->fdes, struct cfi_fde, i));
	for (i = 0; i < NR_OUTCOMES; i++)
		printf("%s %llu\n", names[i], counts[i]);

	cfi_compiler_release(&hidden);
	cfi_compiler_release(&real);
	cfi_compiler_release(&plain);
	elf_file_close(file);
	return 0;
}
