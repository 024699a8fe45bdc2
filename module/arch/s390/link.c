// SPDX-License-Identifier: GPL-2.0
/*
 * Who called interrupted kernel code. The back chain skips the caller of a function
 * that has no frame now, and the kernel has no CFI to say so. But the code that
 * comes next tells: how it saves or restores r14 and r15, calls, or returns.
 */
#include <linux/uaccess.h>

#include "module/arch/arch.h"

#define R14		14
#define R15		15
#define ALWAYS		15
#define R14_SLOT	offsetof(struct stack_frame, gprs[8])
#define MAX_LOOKAHEAD	256

enum evidence {
	NOTHING,
	HAS_FRAME,
	IN_R14,		/* no frame, and the caller is in the register */
	IN_SLOT,	/* no frame, and the caller has been saved in its own caller's */
	DEAD_END,
	CONFUSING,
};

/* An instruction, left-aligned in 48 bits. */
struct insn {
	u64 bits;
	unsigned int length;
};

static bool fetch(unsigned long address, struct insn *insn)
{
	static const u8 lengths[] = { 2, 4, 4, 6 };
	u64 bytes;

	if (copy_from_kernel_nofault(&bytes, (void *)address, sizeof(bytes)))
		return false;
	insn->bits = bytes >> 16;
	insn->length = lengths[bytes >> 62];
	return true;
}

/* Bits are counted from the left, as in the Principles of Operation. */
static u32 field(const struct insn *insn, unsigned int first, unsigned int width)
{
	return (insn->bits >> (48 - first - width)) & (BIT_ULL(width) - 1);
}

/* The first byte, above the rest of the opcode for the formats that matter here. */
static unsigned int opcode(const struct insn *insn)
{
	unsigned int first = field(insn, 0, 8);

	switch (first) {
	case 0xa7:
	case 0xc0:
		return first << 8 | field(insn, 12, 4);
	case 0xe3:
	case 0xeb:
	case 0xec:
		return first << 8 | field(insn, 40, 8);
	default:
		return first;
	}
}

static long displacement(const struct insn *insn)
{
	return sign_extend64(field(insn, 32, 8) << 12 | field(insn, 20, 12), 19);
}

/* For stmg and lmg: whether they move r14 to or from its slot, with no frame in between. */
static bool is_at_slot(const struct insn *insn)
{
	return field(insn, 16, 4) == R15 &&
	       displacement(insn) + (R14 - field(insn, 8, 4)) * sizeof(long) == R14_SLOT;
}

static enum evidence judge(const struct insn *insn)
{
	const unsigned int r1 = field(insn, 8, 4), r2 = field(insn, 12, 4);

	switch (opcode(insn)) {
	case 0x07:	/* bcr */
		if (r1 && r2 == R14)
			return IN_R14;
		return r1 == ALWAYS && r2 ? DEAD_END : NOTHING;
	case 0x0d:	/* basr; the one that only loads r1 starts a module's PLT entry */
		if (r1 == 1 && !r2)
			return IN_R14;
		fallthrough;
	case 0xa705:	/* bras */
	case 0xc005:	/* brasl */
		return r1 == R14 ? HAS_FRAME : NOTHING;
	case 0xeb24:	/* stmg */
		return r1 <= R14 && r2 >= R14 && is_at_slot(insn) ? IN_R14 : NOTHING;
	case 0xeb04:	/* lmg */
		if (r1 > R14 || r2 < R14)
			return NOTHING;
		return is_at_slot(insn) ? IN_SLOT : HAS_FRAME;
	case 0xe324:	/* stg: of a back chain that is not there yet, or of r14 or r15 alone */
		if (field(insn, 16, 4) != R15 || displacement(insn) < R14_SLOT ||
		    displacement(insn) >= STACK_FRAME_OVERHEAD)
			return NOTHING;
		return displacement(insn) == sp_arch_kernel_chain.next ? CONFUSING : IN_R14;
	case 0xe304:	/* lg */
		if (r1 == R14 && !r2 && is_at_slot(insn))
			return IN_SLOT;
		return r1 == R15 ? CONFUSING : NOTHING;
	case 0xe371:	/* lay */
		return r1 != R15 ? NOTHING : displacement(insn) < 0 ? IN_SLOT : CONFUSING;
	case 0xa70b:	/* aghi */
		return r1 != R15 ? NOTHING : (s16)field(insn, 16, 16) < 0 ? IN_SLOT : CONFUSING;
	case 0x41:	/* la */
		return r1 == R15 ? CONFUSING : NOTHING;
	case 0x00:
		return DEAD_END;
	default:
		return NOTHING;
	}
}

/* How far a relative branch goes, and whether it @always does; false for anything else. */
static bool is_branch(const struct insn *insn, long *reach, bool *always)
{
	const unsigned int mask = field(insn, 8, 4);

	*reach = (s16)field(insn, 16, 16) * 2L;
	*always = false;
	switch (opcode(insn)) {
	case 0xc004:	/* brcl */
		*reach = (s32)field(insn, 16, 32) * 2L;
		fallthrough;
	case 0xa704:	/* brc */
		*always = mask == ALWAYS;
		return mask;
	case 0xec64 ... 0xec65:	/* compare and branch */
	case 0xec76 ... 0xec77:
	case 0xec7c ... 0xec7f:
		return true;
	default:
		return false;
	}
}

/* Every path gives the same answer. @way_out is a branch not taken, for leaving loops. */
static enum evidence look_ahead(unsigned long pc)
{
	unsigned long way_out = 0;
	enum evidence evidence;
	unsigned int count;
	struct insn insn;
	bool always;
	long reach;

	for (count = 0; count < MAX_LOOKAHEAD && fetch(pc, &insn); count++) {
		evidence = judge(&insn);
		if (evidence == DEAD_END) {
			reach = 0;
		} else if (evidence != NOTHING) {
			return evidence;
		} else if (!is_branch(&insn, &reach, &always)) {
			reach = insn.length;
		} else if (!always) {
			way_out = reach > 0 ? pc + reach : way_out;
			reach = insn.length;
		}

		if (reach <= 0 && way_out) {
			pc = way_out;
			way_out = 0;
		} else if (reach) {
			pc += reach;
		} else {
			break;
		}
	}
	return DEAD_END;
}

enum sp_link sp_arch_kernel_link(const struct pt_regs *regs, unsigned long *ra)
{
	*ra = regs->gprs[R14];
	switch (look_ahead(regs->psw.addr)) {
	case HAS_FRAME:
		return SP_LINK_STALE;
	case IN_SLOT:
		if (copy_from_kernel_nofault(ra, (void *)regs->gprs[R15] + R14_SLOT, sizeof(*ra)))
			return SP_LINK_UNSURE;
		return SP_LINK_CALLER;
	case IN_R14:
		return SP_LINK_CALLER;
	default:
		return SP_LINK_UNSURE;
	}
}
