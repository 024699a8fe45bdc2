// SPDX-License-Identifier: GPL-2.0
/*
 * Whether x30 holds the caller of interrupted kernel code. The kernel has no CFI,
 * but the code that comes next tells: a function that is about to return, or to
 * make its frame record, has none now; one about to call, or to drop it, has one.
 */
#include <linux/uaccess.h>

#include "module/arch/arch.h"

#define FP		29
#define LR		30
#define MAX_LOOKAHEAD	256

/* Before the call at a patched function entry. */
#define MOV_X9_X30	0xaa1e03e9

struct evidence {
	u32 mask;
	u32 value;
	enum sp_link link;
};

static const struct evidence evidence[] = {
	{ 0xfc000000, 0x94000000, SP_LINK_STALE },	/* bl */
	{ 0xfefff000, 0xd63f0000, SP_LINK_STALE },	/* blr */
	{ 0xfe407fff, 0xa8407bfd, SP_LINK_STALE },	/* ldp x29, x30, [sp ...] */
	{ 0xfe407fff, 0xa8007bfd, SP_LINK_CALLER },	/* stp x29, x30, [sp ...] */
	{ 0xffc003ff, 0x910003fd, SP_LINK_CALLER },	/* add x29, sp, #n */
	{ 0xffffffff, 0xd65f03c0, SP_LINK_CALLER },	/* ret */
	{ 0xfffffbff, 0xd65f0bff, SP_LINK_CALLER },	/* retaa, retab */
	{ 0xffffffdf, 0xd61f0200, SP_LINK_CALLER },	/* br x16, br x17: a tail call */
	{ 0xffffffff, MOV_X9_X30, SP_LINK_CALLER },
};

static bool fetch(unsigned long address, u32 *insn)
{
	__le32 stored;

	if (copy_from_kernel_nofault(&stored, (void *)address, sizeof(stored)))
		return false;
	*insn = le32_to_cpu(stored);
	return true;
}

/* Any other branch to a register, an exception return, a trap, or data. */
static bool is_dead_end(u32 insn)
{
	return (insn & 0xfe000000) == 0xd6000000 || (insn & 0xffe0001f) == 0xd4200000 ||
	       !(insn >> 16);
}

/* How far b.cond, cbz or tbz and their opposites go; 0 for anything else. */
static long conditional_reach(u32 insn)
{
	if ((insn & 0xff000000) == 0x54000000 || (insn & 0x7e000000) == 0x34000000)
		return sign_extend64(insn >> 5, 18) * 4;
	if ((insn & 0x7e000000) == 0x36000000)
		return sign_extend64(insn >> 5, 13) * 4;
	return 0;
}

/* Every path gives the same answer. @way_out is a branch not taken, for leaving loops. */
static enum sp_link look_ahead(unsigned long pc)
{
	unsigned long way_out = 0;
	unsigned int count, i;
	long reach;
	u32 insn;

	if (fetch(pc - 4, &insn) && insn == MOV_X9_X30)
		return SP_LINK_CALLER;

	for (count = 0; count < MAX_LOOKAHEAD && fetch(pc, &insn); count++) {
		for (i = 0; i < ARRAY_SIZE(evidence); i++)
			if ((insn & evidence[i].mask) == evidence[i].value)
				return evidence[i].link;

		if (conditional_reach(insn) > 0)
			way_out = pc + conditional_reach(insn);
		reach = (insn & 0xfc000000) == 0x14000000 ? sign_extend64(insn, 25) * 4 : 4;
		if (is_dead_end(insn))
			reach = 0;

		if (reach <= 0 && way_out) {
			pc = way_out;
			way_out = 0;
		} else if (reach) {
			pc += reach;
		} else {
			break;
		}
	}
	return SP_LINK_UNSURE;
}

enum sp_link sp_arch_kernel_link(const struct pt_regs *regs, unsigned long *ra)
{
	const unsigned long pc = regs->pc;
	enum sp_link link = sp_arch_is_kernel_text(pc) ? look_ahead(pc) : SP_LINK_UNSURE;
	struct sp_frame_record record;

	*ra = sp_arch_kernel_return_address(regs->regs[LR]);
	/* A function that has made its record, and has not called yet. */
	if (link == SP_LINK_UNSURE && sp_read_frame_record(regs->regs[FP], &record) &&
	    sp_arch_kernel_return_address(record.ra) == *ra)
		return SP_LINK_STALE;
	return link;
}
