// SPDX-License-Identifier: GPL-2.0
/* Steps of a user walk out of code that has no rule: by frame chain, and by scan. */
#include "module/walker/step.h"

/* A frame pointer further up than this is taken for some other pointer. */
#define MAX_CHAIN_STRIDE	(8U << 20)
#define MAX_SCAN_WORDS		512
#define LOWEST_CODE_ADDRESS	4096

enum caller {
	CALLER_NO,
	CALLER_UNLIKELY,	/* it called code that has rules, so only a tail call led here */
	CALLER_LIKELY,
};

static enum caller judge_caller(struct sp_walk *walk, u64 ra)
{
	const struct stackprof_rule *rule;
	const struct sp_mapping *mapping;
	u8 code[SP_CALL_BYTES];
	s64 target;

	if (ra < LOWEST_CODE_ADDRESS || (ra & (walk->abi->code_align - 1)))
		return CALLER_NO;
	mapping = sp_walk_mapping(walk, ra - 1);
	if (!mapping)
		return CALLER_NO;
	if (sp_rule_at(mapping, ra - 1)->flags & STACKPROF_RULE_PLANTED)
		return CALLER_LIKELY;
	if (!sp_contains(mapping, ra - sizeof(code)) ||
	    !walk->ops->read_code(walk, mapping, ra - sizeof(code), code, sizeof(code)))
		return CALLER_LIKELY;

	switch (walk->abi->decode_call(code, &target)) {
	case SP_CALL_INDIRECT:
		return CALLER_LIKELY;
	case SP_CALL_DIRECT:
		mapping = sp_walk_mapping(walk, ra + target);
		if (!mapping)
			return CALLER_NO;
		rule = sp_rule_at(mapping, ra + target);
		/* Inference may have given rules to only a part of a function. */
		if (rule->kind == STACKPROF_RULE_NONE ||
		    (rule->flags & (STACKPROF_RULE_STUB | STACKPROF_RULE_INFERRED)))
			return CALLER_LIKELY;
		return CALLER_UNLIKELY;
	default:
		return CALLER_NO;
	}
}

static bool is_anonymous(struct sp_walk *walk, u64 address)
{
	const struct sp_mapping *mapping = sp_walk_mapping(walk, address);

	return mapping && !mapping->object;
}

/* A JIT pushes return addresses of its own, which follow no call. */
static bool may_be_chained(struct sp_walk *walk, u64 ra)
{
	if (judge_caller(walk, ra) != CALLER_NO)
		return true;
	return ra >= LOWEST_CODE_ADDRESS && sp_walk_mapping(walk, ra - 1) &&
	       (is_anonymous(walk, ra - 1) ||
		is_anonymous(walk, walk->regs.pc - !(walk->flags & STACKPROF_FRAME_EXACT)));
}

/* Whether @rule finds the return address where the chain does. */
static bool rule_confirms(struct sp_walk *walk, const struct stackprof_rule *rule, u64 ra_at)
{
	u64 cfa;

	return rule->where[STACKPROF_SLOT_RA] == STACKPROF_WHERE_CFA &&
	       !sp_rule_cfa(walk, rule, &cfa) && cfa + rule->saved[STACKPROF_SLOT_RA] == ra_at;
}

static bool rule_uses_link(const struct sp_walk *walk, const struct stackprof_rule *rule)
{
	return rule->kind == STACKPROF_RULE_CFA &&
	       rule->where[STACKPROF_SLOT_RA] != STACKPROF_WHERE_CFA &&
	       walk->abi->slot_reg[STACKPROF_SLOT_RA] != SP_NO_REG;
}

/*
 * Code that keeps no frame leaves its caller's record in the register, and the
 * step then skips that caller. So it is a guess, unless @rule says otherwise.
 */
enum stackprof_end sp_step_by_chain(struct sp_walk *walk, const struct stackprof_rule *rule)
{
	const struct sp_chain *chain = &walk->abi->chain;
	u64 record, next, ra_at, ra, sp;
	enum stackprof_end end;

	if (rule->kind == STACKPROF_RULE_SIGNAL || rule_uses_link(walk, rule))
		return sp_step_by_rule(walk, rule);

	end = sp_walk_reg(walk, chain->reg, &record);
	if (end)
		return end;
	if (record - sp_stack_pointer(walk) > MAX_CHAIN_STRIDE)
		return STACKPROF_END_BAD_FRAME;
	end = sp_walk_read(walk, record + chain->next, &next);
	if (end)
		return end;

	sp = chain->ra_in_next ? next : record + chain->size;
	if (sp - (record + chain->size) > MAX_CHAIN_STRIDE)
		return STACKPROF_END_BAD_FRAME;
	ra_at = (chain->ra_in_next ? next : record) + chain->ra;

	if (rule_confirms(walk, rule, ra_at)) {
		end = sp_step_by_rule(walk, rule);
		if (!end)
			walk->flags = STACKPROF_BY_CHAIN | (walk->flags & STACKPROF_FRAME_GUESS);
		return end;
	}

	end = sp_walk_read(walk, ra_at, &ra);
	if (end)
		return end;
	if (!may_be_chained(walk, ra & walk->pc_mask))
		return STACKPROF_END_BAD_FRAME;

	sp_walk_enter(walk, ra, sp, STACKPROF_BY_CHAIN | STACKPROF_FRAME_GUESS);
	walk->sp_is_low = !chain->exact_sp;
	if (!chain->ra_in_next) {
		sp_set_reg(walk, chain->reg, next);
		walk->saved_at[STACKPROF_SLOT_FP] = 0;
	}
	return 0;
}

/* A leaf's caller may be on no stack at all. */
static bool step_by_link(struct sp_walk *walk)
{
	u64 ra;

	if (sp_walk_reg(walk, walk->abi->slot_reg[STACKPROF_SLOT_RA], &ra) ||
	    judge_caller(walk, ra & walk->pc_mask) == CALLER_NO)
		return false;

	sp_walk_enter(walk, ra, sp_stack_pointer(walk), STACKPROF_BY_LINK | STACKPROF_FRAME_GUESS);
	return true;
}

enum stackprof_end sp_step_by_scan(struct sp_walk *walk)
{
	const bool take_first = walk->unwinder == STACKPROF_UNWINDER_SCAN;
	const bool after_link = (walk->flags & STACKPROF_FRAME_METHOD) == STACKPROF_BY_LINK;
	const unsigned int word = walk->abi->word;
	u64 at = sp_stack_pointer(walk);
	u64 best = 0, best_at = 0, ra;
	enum caller caller;
	unsigned int i;

	if (walk->nr_scanned++ >= walk->scan_depth)
		return STACKPROF_END_DEPTH;
	if (step_by_link(walk))
		return 0;

	for (i = 0; i < MAX_SCAN_WORDS && !sp_walk_read(walk, at, &ra); i++, at += word) {
		ra &= walk->pc_mask;
		/* The link register, saved by a function that was no leaf after all. */
		if (after_link && ra == walk->regs.pc)
			continue;

		caller = judge_caller(walk, ra);
		if (caller == CALLER_LIKELY || (caller == CALLER_UNLIKELY && !best)) {
			best = ra;
			best_at = at;
			if (caller == CALLER_LIKELY || take_first)
				break;
		}
	}
	if (!best)
		return STACKPROF_END_NO_RULE;

	sp_walk_enter(walk, best, best_at + word, STACKPROF_BY_SCAN | STACKPROF_FRAME_GUESS);
	/* Where calls do not push, the callee chose where in its frame to save the link. */
	walk->sp_is_low = walk->abi->slot_reg[STACKPROF_SLOT_RA] != SP_NO_REG;
	return 0;
}

static bool rests_on_scan(unsigned int flags)
{
	return (flags & STACKPROF_FRAME_GUESS) &&
	       (flags & STACKPROF_FRAME_METHOD) != STACKPROF_BY_CHAIN;
}

/*
 * A scan may have found the return address of a call that has returned. The stack above it then
 * still holds that call's callers, and nothing shows where the walk comes back to the true ones.
 */
void sp_mark_above_scan(struct sp_walk *walk)
{
	bool rests = false;
	u32 i;

	for (i = 0; i < walk->nr_frames; i++) {
		const unsigned int flags = stackprof_frame_flags(walk->frames[i]);

		if (rests)
			walk->frames[i] = stackprof_frame(walk->frames[i],
							  ~flags & STACKPROF_FRAME_GUESS);
		rests |= rests_on_scan(flags);
	}
	/* Whoever goes on after a spill learns it from the flags of the next frame. */
	if (rests && !rests_on_scan(walk->flags))
		walk->flags = (walk->flags & STACKPROF_FRAME_EXACT) | STACKPROF_BY_TABLE |
			      STACKPROF_FRAME_GUESS;
}

/*
 * Where calls leave a link, an entry point can jump to a function instead of calling it. It
 * first clears the link and the frame pointer, which is how the ABI ends a chain of frames.
 */
bool sp_is_end_of_chain(struct sp_walk *walk)
{
	const u8 *slot_reg = walk->abi->slot_reg;
	u64 fp;

	return !walk->regs.pc && !(walk->flags & (STACKPROF_FRAME_EXACT | STACKPROF_FRAME_GUESS)) &&
	       slot_reg[STACKPROF_SLOT_RA] != SP_NO_REG &&
	       !sp_walk_reg(walk, slot_reg[STACKPROF_SLOT_FP], &fp) && !fp;
}
