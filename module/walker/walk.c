// SPDX-License-Identifier: GPL-2.0
/* The user walk: writes each frame, and chooses how to step to its caller. */
#include "module/walker/step.h"

static enum stackprof_end stop_for_spill(struct sp_walk *walk, u32 nr_kept, enum stackprof_end end)
{
	if (walk->can_spill) {
		sp_walk_load_slots(walk);
		walk->spill_reason = SP_SPILL_REASON_HERE;
		walk->nr_kept = nr_kept;
	}
	return end;
}

static bool is_root(struct sp_walk *walk, const struct stackprof_rule *rule)
{
	u64 result;

	if (rule->flags & STACKPROF_RULE_CLONE)
		return !sp_walk_reg(walk, walk->abi->result, &result) && !result;
	return rule->kind == STACKPROF_RULE_ROOT;
}

/* Code that switches stacks: what lies above it is not its caller. */
static bool is_dead_end(const struct stackprof_rule *rule)
{
	return rule->kind == STACKPROF_RULE_CFA &&
	       rule->where[STACKPROF_SLOT_RA] == STACKPROF_WHERE_LOST;
}

/* The byte before a planted address stands for it only as a return address. */
static const struct stackprof_rule *rule_for(const struct sp_walk *walk,
					     const struct sp_mapping *mapping, u64 address)
{
	const struct stackprof_rule *rule = sp_rule_at(mapping, address);

	if ((rule->flags & STACKPROF_RULE_PLANTED) && (walk->flags & STACKPROF_FRAME_EXACT) &&
	    !(sp_rule_at(mapping, address - 1)->flags & STACKPROF_RULE_PLANTED))
		return &sp_no_rule;
	return rule;
}

/* Inside sigreturn, the pc lies just past the trampoline, whose last instruction is the call. */
static bool is_in_sigreturn(const struct sp_walk *walk, const struct sp_mapping *mapping,
			    u64 address)
{
	return (walk->flags & STACKPROF_FRAME_EXACT) &&
	       sp_rule_at(mapping, address - 1)->kind == STACKPROF_RULE_SIGNAL;
}

static enum stackprof_end step_by_table(struct sp_walk *walk, const struct sp_mapping *mapping,
					u64 address, const struct stackprof_rule *rule)
{
	int end = -1;

	if (rule->kind != STACKPROF_RULE_SIGNAL && !(rule->flags & STACKPROF_RULE_INFERRED))
		end = sp_step_by_dwarf(walk, mapping, address);
	if (end >= 0)
		return end;

	end = sp_step_by_rule(walk, rule);
	if (end != STACKPROF_END_NO_RULE || !walk->can_spill || walk->sp_is_low)
		return end;
	if (walk->met & SP_MET_FRAMES)
		return stop_for_spill(walk, walk->nr_frames - 1, end);
	walk->spill_reason = SP_SPILL_REASON_RESTART;
	return end;
}

/*
 * A scan is for code that is known to have no rule. In a file whose table is
 * merely not loaded it would fill every stack with noise, so there it is used
 * only if the architecture has nothing else.
 */
static enum stackprof_end step_by_fallback(struct sp_walk *walk, const struct stackprof_rule *rule,
					   bool lacks_table)
{
	const bool has_chain = walk->abi->chain.reg != SP_NO_REG;
	enum stackprof_end end = STACKPROF_END_NO_RULE;

	if (has_chain && walk->unwinder != STACKPROF_UNWINDER_SCAN)
		end = sp_step_by_chain(walk, rule);
	if (!end || (walk->unwinder == STACKPROF_UNWINDER_CHAIN && !lacks_table))
		return end;

	if (walk->unwinder == STACKPROF_UNWINDER_SCAN ||
	    (walk->unwinder == STACKPROF_UNWINDER_AUTO && !walk->unsure &&
	     (!lacks_table || !has_chain)))
		end = sp_step_by_scan(walk);
	return end && end != STACKPROF_END_DEPTH && lacks_table ? STACKPROF_END_NO_TABLE : end;
}

static enum stackprof_end step(struct sp_walk *walk, const struct sp_mapping *mapping,
			       u64 address, const struct stackprof_rule *rule)
{
	const bool lacks_table = mapping->object && !mapping->table;
	enum stackprof_end end = lacks_table ? STACKPROF_END_NO_TABLE : STACKPROF_END_NO_RULE;

	if (lacks_table && walk->can_spill)
		return stop_for_spill(walk, walk->nr_frames - 1, end);

	if (rule->kind != STACKPROF_RULE_NONE && walk->unwinder <= STACKPROF_UNWINDER_TABLE) {
		if (is_dead_end(rule))
			return STACKPROF_END_NO_RULE;
		end = step_by_table(walk, mapping, address, rule);
		if (end != STACKPROF_END_NO_RULE || walk->spill_reason)
			return end;
	}
	if (walk->unwinder == STACKPROF_UNWINDER_TABLE)
		return end;

	walk->unsure = false;
	end = step_by_fallback(walk, rule, lacks_table);
	if (end && walk->unsure)
		return stop_for_spill(walk, walk->nr_frames - 1, STACKPROF_END_NO_MAPPING);
	return end;
}

static bool may_be_a_runtimes(const struct sp_mapping *mapping, u64 address)
{
	return !mapping || !mapping->object || sp_is_claimed(mapping, address) ||
	       (mapping->layout && is_dead_end(sp_rule_at(mapping, address)));
}

/* The hooks may look up other mappings, after which @mapping is no longer valid. */
static enum sp_claim offer_to_runtimes(struct sp_walk *walk, const struct sp_mapping **mapping,
				       u64 address, enum stackprof_end *end)
{
	const bool unsure = walk->unsure;
	enum sp_claim claim;

	if (*mapping && (*mapping)->layout)
		walk->hooks->meet(walk, *mapping);
	if (!may_be_a_runtimes(*mapping, address))
		return SP_CLAIM_NONE;

	claim = walk->hooks->step(walk, *mapping, end);
	if (claim != SP_CLAIM_NONE)
		walk->met |= SP_MET_FRAMES;
	else if (*mapping)
		*mapping = sp_walk_mapping(walk, address);
	walk->unsure = unsure;
	return claim;
}

/* Write the frame that walk->regs describes, and move to its caller. */
static sp_noinline bool take_frame(struct sp_walk *walk, enum stackprof_end *end)
{
	const u64 address = walk->regs.pc - !(walk->flags & STACKPROF_FRAME_EXACT);
	const struct stackprof_rule *rule;
	const struct sp_mapping *mapping;
	const u64 sp = sp_stack_pointer(walk);
	unsigned int flags = walk->flags;
	enum sp_claim claim;

	if (walk->nr_frames == walk->max_frames) {
		*end = STACKPROF_END_DEPTH;
		return false;
	}

	walk->unsure = false;
	mapping = sp_walk_mapping(walk, address);
	claim = walk->hooks ? offer_to_runtimes(walk, &mapping, address, end) : SP_CLAIM_NONE;
	if (claim != SP_CLAIM_NONE)
		return claim == SP_CLAIM_STEPPED;
	if (!mapping) {
		*end = sp_is_end_of_chain(walk) ? STACKPROF_END_ROOT : STACKPROF_END_NO_MAPPING;
		if (*end && walk->unsure)
			stop_for_spill(walk, walk->nr_frames, *end);
		return false;
	}

	rule = rule_for(walk, mapping, address);
	if (rule->flags & STACKPROF_RULE_PLANTED) {
		if ((flags & STACKPROF_FRAME_METHOD) != STACKPROF_BY_REGS)
			flags |= STACKPROF_FRAME_EXACT;
	} else if (rule->kind == STACKPROF_RULE_NONE && is_in_sigreturn(walk, mapping, address)) {
		rule = sp_rule_at(mapping, address - 1);
		flags &= ~STACKPROF_FRAME_EXACT;
	}
	walk->frames[walk->nr_frames++] = stackprof_frame(walk->regs.pc + mapping->bias, flags);
	if (is_root(walk, rule))
		return false;

	*end = step(walk, mapping, address, rule);
	if (walk->overlay && !*end)
		sp_overlay_note_step(walk, sp);
	return !*end;
}

enum stackprof_end sp_walk_user(struct sp_walk *walk)
{
	const bool use_cache = walk->cache && walk->unwinder <= STACKPROF_UNWINDER_TABLE &&
			       walk->abi->word == sizeof(long) && !walk->ops->evaluate;
	const bool resumes_guess = walk->flags & STACKPROF_FRAME_GUESS;
	enum stackprof_end end = STACKPROF_END_ROOT;

	walk->nr_frames = 0;
	walk->spill_reason = SP_SPILL_REASON_NONE;
	walk->nr_kept = 0;
	memset(walk->saved_at, 0, sizeof(walk->saved_at));
	walk->nr_scanned = 0;
	walk->nr_switches = 0;
	walk->unsure = false;
	walk->sp_is_low = false;
	walk->met = 0;
	walk->nr_mappings = 0;

	do {
		if (use_cache && !walk->sp_is_low && sp_steps_by_cache(walk))
			break;
	} while (take_frame(walk, &end));
	if (walk->nr_scanned || resumes_guess)
		sp_mark_above_scan(walk);
	return end;
}
