// SPDX-License-Identifier: GPL-2.0
/* Code without CFI that has no caller: the entry point, and the start of a thread or a fiber. */
#include "tools/cfi/codemap.h"

#define MAX_ROOT_INSNS	256
/* Between a clone system call and the test of its result, or before the first call of a root. */
#define MAX_LEAD_INSNS	12

static const struct stackprof_rule planted_root = {
	.kind = STACKPROF_RULE_ROOT,
	.flags = STACKPROF_RULE_PLANTED,
};

static void settle_line(struct cfi_codemap *map, u32 start, u32 end,
			const struct stackprof_rule *rule)
{
	const u32 number = cfi_rule_number(map->compiler, rule);
	struct cfi_insn insn;
	u32 at;

	for (at = start; at < end && cfi_decode(map->compiler->decoder, at, &insn); at += insn.size)
		cfi_settle(map, at, insn.size, number);
	cfi_note_piece(map, start, end, start);
}

/*
 * A root has no return to check it by. It is taken to run in a straight line, and to go on
 * after a call only if that line ends in a jump or a trap, with no padding or function on the way.
 */
static void settle_root(struct cfi_codemap *map, u32 start, const struct stackprof_rule *rule)
{
	const bool has_link = map->compiler->arch->abi->slot_reg[STACKPROF_SLOT_RA] != SP_NO_REG;
	u32 at = start, sure = start;
	bool doubtful = false;
	struct cfi_insn insn;
	unsigned int i;

	for (i = 0; i < MAX_ROOT_INSNS; i++, at += insn.size) {
		const u32 marks = cfi_marks(map, at);

		if (!cfi_is_unsettled(marks) || (i && (marks & CFI_ENTRY)) ||
		    !cfi_next_insn(map, at, &insn) || insn.flow == CFI_FLOW_RETURN ||
		    (insn.flow == CFI_FLOW_NOP && doubtful))
			break;

		/* A jump leaves a link of 0, which marks the function there as the root. */
		if (cfi_is_direct(&insn) &&
		    (insn.flow == CFI_FLOW_CALL || (has_link && !insn.condition)))
			cfi_note_entry(map, cfi_target(&insn, at));
		/* The line is also good as far as a system call, which ends a thread. */
		if (!doubtful || !cfi_falls_through(&insn) || insn.flow == CFI_FLOW_SYSCALL)
			sure = at + insn.size;
		if (!cfi_falls_through(&insn) || (doubtful && insn.flow == CFI_FLOW_SYSCALL))
			break;
		doubtful |= insn.flow == CFI_FLOW_CALL;
	}
	settle_line(map, start, sure, rule);
}

void cfi_settle_entry_point(struct cfi_codemap *map, u32 offset)
{
	settle_root(map, offset, &cfi_root);
}

/* Leaves @insn and @offset at the first instruction that does more than compute. */
static bool pass_lead(struct cfi_codemap *map, u32 *offset, struct cfi_insn *insn, u32 *writes)
{
	unsigned int i;

	*writes = 0;
	for (i = 0; i < MAX_LEAD_INSNS && cfi_next_insn(map, *offset, insn); i++) {
		if (insn->flow > CFI_FLOW_NOP && insn->condition != CFI_IF_OTHER)
			return true;
		*writes |= insn->writes;
		*offset += insn->size;
	}
	return false;
}

/* The child is where a result of 0 leads. Unless it only forked, it calls through a pointer. */
void cfi_settle_thread(struct cfi_codemap *map, u32 offset)
{
	struct cfi_insn insn;
	u32 child, writes;

	if (!pass_lead(map, &offset, &insn, &writes) || !insn.condition)
		return;
	child = insn.condition == CFI_IF_EQUAL ? cfi_target(&insn, offset) : offset + insn.size;
	offset = child;
	if (pass_lead(map, &offset, &insn, &writes) && insn.flow == CFI_FLOW_CALL &&
	    !insn.reference)
		settle_root(map, child, &cfi_root);
}

/*
 * A function that makes a fiber plants a label of its own as the return address. No caller
 * could be returned to from there: it calls exit() without making a frame.
 */
bool cfi_settle_fiber(struct cfi_codemap *map, u32 offset)
{
	const struct sp_abi *abi = map->compiler->arch->abi;
	struct cfi_insn insn;
	u32 at = offset, writes;

	if (!pass_lead(map, &at, &insn, &writes) || insn.flow != CFI_FLOW_CALL ||
	    (writes & BIT(abi->sp)))
		return false;
	settle_root(map, offset, &planted_root);
	/* The walker looks at the byte before a return address. */
	cfi_set_marks(map, offset - 1, ~0U << CFI_MARK_BITS,
		      cfi_rule_number(map->compiler, &planted_root) << CFI_MARK_BITS);
	return true;
}
