// SPDX-License-Identifier: GPL-2.0
/*
 * The inner loop of a user walk. A few hundred return addresses make up nearly
 * all frames, and nearly all their rules are "the CFA is sp or fp plus a
 * constant, and the rest is saved nearby". Those are cached by frame, in a form
 * that needs no call to apply. At anything else the loop leaves the walk at that
 * frame, for the general code.
 *
 * In a cached rule, ra is relative to the caller's sp, and fp and aux to ra,
 * with 0 for "untouched". An exact pc is looked up as the return address one
 * byte after it, which has the same rule.
 */
#include "module/unwind/user_step.h"

/* In cfa_offset, whose low bits are otherwise clear. */
#define FROM_FP	1
#define ROOT	2

#define NOT_SAVED	(~0UL)

/* Addresses on the stack are relative to the start of the window; fp is as it was found. */
struct position {
	unsigned long pc;
	unsigned long sp;
	unsigned long fp;
	unsigned long fp_at;
	unsigned long aux_at;
	u64 *out;
	u64 *limit;
};

enum stop {
	STOP_ROOT,
	STOP_LEFT_MAPPING,
	STOP_NOT_CACHED,
	STOP_OTHER,
};

static struct sp_cached_rule *cache_slot(struct sp_rule_cache *cache, u64 frame)
{
	return &cache->rules[(u32)frame * 0x9e3779b1 >> (32 - SP_RULE_CACHE_BITS)];
}

static bool pack_slot(const struct stackprof_rule *rule, unsigned int slot, s8 *packed)
{
	s64 from_ra = (s64)rule->saved[slot] - rule->saved[STACKPROF_SLOT_RA];

	*packed = 0;
	if (rule->where[slot] == STACKPROF_WHERE_SAME)
		return true;
	*packed = (s8)from_ra;
	return rule->where[slot] == STACKPROF_WHERE_CFA && from_ra && *packed == from_ra &&
	       !(from_ra & (sizeof(long) - 1));
}

static bool pack(const struct sp_abi *abi, const struct stackprof_rule *rule,
		 struct sp_cached_rule *packed)
{
	s64 ra = (s64)rule->saved[STACKPROF_SLOT_RA] + abi->cfa_above_sp;
	s64 to_sp = (s64)rule->cfa_offset - abi->cfa_above_sp;

	if (rule->kind != STACKPROF_RULE_CFA ||
	    rule->where[STACKPROF_SLOT_RA] != STACKPROF_WHERE_CFA ||
	    to_sp <= 0 || ((to_sp | ra) & (sizeof(long) - 1)) || ra != (s16)ra)
		return false;

	if (rule->cfa_reg == abi->slot_reg[STACKPROF_SLOT_FP])
		to_sp |= FROM_FP;
	else if (rule->cfa_reg != abi->sp)
		return false;

	packed->cfa_offset = (s32)to_sp;
	packed->ra = (s16)ra;
	return pack_slot(rule, STACKPROF_SLOT_FP, &packed->fp) &&
	       pack_slot(rule, STACKPROF_SLOT_AUX, &packed->aux);
}

static bool cache_rule(struct sp_walk *walk, const struct sp_mapping *mapping, u64 pc)
{
	const struct stackprof_rule *rule = sp_rule_at(mapping, pc - 1);
	struct sp_cached_rule packed = { .frame = pc + mapping->bias, .cfa_offset = ROOT };

	if (rule->flags & (STACKPROF_RULE_PLANTED | STACKPROF_RULE_CLONE))
		return false;
	if (rule->kind != STACKPROF_RULE_ROOT && !pack(walk->abi, rule, &packed))
		return false;
	*cache_slot(walk->cache, packed.frame) = packed;
	return true;
}

/* On its own, so that all it uses stays in registers. */
static sp_noinline enum stop run(const struct sp_walk *walk, const struct sp_mapping *mapping,
				 struct position *at)
{
	const unsigned long base = walk->window.start + walk->window.bias;
	const unsigned long span = walk->window.size - sizeof(long);
	const unsigned long code = mapping->start + 1;
	unsigned long pc = at->pc, sp = at->sp, fp_at = at->fp_at, aux_at = at->aux_at;
	struct sp_rule_cache *const cache = walk->cache;
	enum stop stop = STOP_OTHER;
	u64 *out = at->out;

	if (!sp_window_open(base, walk->window.size))
		return stop;

	do {
		const u64 frame = pc + mapping->bias;
		const struct sp_cached_rule *rule = cache_slot(cache, frame);
		unsigned long next_sp = rule->cfa_offset, ra_at, word;

		if (unlikely(rule->frame != frame)) {
			stop = STOP_NOT_CACHED;
			break;
		}

		if (likely(!(next_sp & (FROM_FP | ROOT)))) {
			next_sp += sp;
		} else {
			if (next_sp == ROOT) {
				*out++ = frame;
				stop = STOP_ROOT;
				break;
			}
			word = at->fp;
			if (fp_at <= span)
				sp_window_load(word, base + fp_at, out);
			else if (fp_at != NOT_SAVED)
				break;
			next_sp += word - walk->window.start - FROM_FP;
			if ((long)next_sp <= (long)sp || (next_sp & (sizeof(long) - 1)))
				break;
		}

		ra_at = next_sp + rule->ra;
		if (unlikely(ra_at > span))
			break;
		sp_window_load(word, base + ra_at, out);
		*out++ = frame;
		pc = word & walk->pc_mask;
		sp = next_sp;
		if (rule->saves) {
			fp_at = rule->fp ? ra_at + rule->fp : fp_at;
			aux_at = rule->aux ? ra_at + rule->aux : aux_at;
		}

		if (unlikely(pc - code >= mapping->size)) {
			stop = STOP_LEFT_MAPPING;
			break;
		}
	} while (out != at->limit);
out:
	sp_window_close();

	at->pc = pc;
	at->sp = sp;
	at->fp_at = fp_at;
	at->aux_at = aux_at;
	at->out = out;
	return stop;
}

static unsigned long enter_slot(const struct sp_walk *walk, unsigned int slot)
{
	return walk->saved_at[slot] ? walk->saved_at[slot] - walk->window.start : NOT_SAVED;
}

static void leave_slot(struct sp_walk *walk, unsigned int slot, unsigned long saved_at)
{
	if (saved_at == NOT_SAVED)
		return;
	walk->saved_at[slot] = (unsigned long)walk->window.start + saved_at;
	walk->regs.valid &= ~sp_reg_bit(walk->abi->slot_reg[slot]);
}

static void leave(struct sp_walk *walk, const struct position *at, u32 nr_steps)
{
	const unsigned long sp = walk->window.start + at->sp;
	u32 kept;

	leave_slot(walk, STACKPROF_SLOT_FP, at->fp_at);
	leave_slot(walk, STACKPROF_SLOT_AUX, at->aux_at);
	kept = nr_steps == 1 ? sp_untouched_regs(walk, sp) : 0;
	sp_walk_enter(walk, at->pc, sp, STACKPROF_BY_TABLE);
	walk->regs.valid |= kept;
}

bool sp_steps_by_cache(struct sp_walk *walk)
{
	const unsigned int fp_reg = walk->abi->slot_reg[STACKPROF_SLOT_FP];
	const bool exact = walk->flags & STACKPROF_FRAME_EXACT;
	u64 *const first = walk->frames + walk->nr_frames;
	struct position at = {
		.pc = walk->regs.pc + exact,
		.sp = sp_stack_pointer(walk) - walk->window.start,
		.fp = walk->regs.valid & sp_reg_bit(fp_reg) ? walk->regs.r[fp_reg] : 0,
		.fp_at = enter_slot(walk, STACKPROF_SLOT_FP),
		.aux_at = enter_slot(walk, STACKPROF_SLOT_AUX),
		.out = first,
		.limit = walk->frames + walk->max_frames,
	};
	const struct sp_mapping *mapping = NULL;
	enum stop stop = STOP_LEFT_MAPPING;

	if (walk->window.size < sizeof(long) || at.sp >= walk->window.size ||
	    ((at.sp | walk->window.start | walk->saved_at[STACKPROF_SLOT_FP]) & (sizeof(long) - 1)))
		return false;

	while (at.out != at.limit) {
		if (stop == STOP_LEFT_MAPPING) {
			mapping = sp_walk_mapping(walk, at.pc - 1);
			if (!mapping || !mapping->table)
				break;
		} else if (stop != STOP_NOT_CACHED || !cache_rule(walk, mapping, at.pc)) {
			break;
		}
		stop = run(walk, mapping, &at);
	}
	if (at.out == first)
		return false;

	/* The first frame was found by whatever step came before. */
	*first = stackprof_frame(*first - exact, walk->flags);
	walk->nr_frames += at.out - first;
	if (stop != STOP_ROOT)
		leave(walk, &at, at.out - first);
	return stop == STOP_ROOT;
}
