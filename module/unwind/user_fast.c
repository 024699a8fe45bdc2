// SPDX-License-Identifier: GPL-2.0
/*
 * The inner loop of a user walk. A few hundred return addresses make up nearly
 * all frames, and nearly all their rules are "the CFA is sp or fp plus a
 * constant, and the rest is saved nearby". Those are cached by frame, in a form
 * that needs no call to apply. At anything else the loop leaves the walk at that
 * frame, for the general code.
 *
 * In a cached rule, ra is relative to the caller's sp, and fp and aux to ra,
 * with 0 for "untouched".
 */
#include "module/unwind/user_step.h"

/* In cfa_offset, whose low bits are otherwise clear. */
#define FROM_FP	1
/* Makes no progress, so the loop stops at it without a test of its own. */
#define ROOT	0

static struct sp_cached_rule *cache_slot(struct sp_rule_cache *cache, u64 frame)
{
	return &cache->rules[(frame * 0x9e3779b97f4a7c15ULL) >> (64 - SP_RULE_CACHE_BITS)];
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

void sp_cache_rule(struct sp_walk *walk, u64 frame, const struct stackprof_rule *rule)
{
	struct sp_cached_rule packed = { .frame = frame, .cfa_offset = ROOT };

	if (rule->flags & (STACKPROF_RULE_PLANTED | STACKPROF_RULE_CLONE))
		return;
	if (rule->kind == STACKPROF_RULE_ROOT || pack(walk->abi, rule, &packed))
		*cache_slot(walk->cache, frame) = packed;
}

static void leave_slot(struct sp_walk *walk, unsigned int slot, unsigned long saved_at)
{
	walk->saved_at[slot] = saved_at;
	if (saved_at)
		walk->regs.valid &= ~sp_reg_bit(walk->abi->slot_reg[slot]);
}

bool sp_steps_by_cache(struct sp_walk *walk)
{
	const unsigned int fp_reg = walk->abi->slot_reg[STACKPROF_SLOT_FP];
	const struct sp_mapping *const last = walk->mappings + sp_known_mappings(walk);
	const unsigned long low = walk->window.start;
	const unsigned long span = walk->window.size - sizeof(long);
	const unsigned long bias = walk->window.bias;
	u64 *const first = walk->frames + walk->nr_frames;
	u64 *const limit = walk->frames + walk->max_frames;
	unsigned long fp_at = walk->saved_at[STACKPROF_SLOT_FP];
	unsigned long aux_at = walk->saved_at[STACKPROF_SLOT_AUX];
	unsigned long fp = walk->regs.valid & sp_reg_bit(fp_reg) ? walk->regs.r[fp_reg] : 0;
	unsigned long sp = sp_stack_pointer(walk), pc = walk->regs.pc;
	unsigned long code_start = 0, code_size = 0;
	u64 *out = first, code_bias = 0;
	bool root = false;

	if (walk->window.size < sizeof(long) || !sp_window_open(low + bias, walk->window.size))
		return false;

	while (out < limit) {
		const struct sp_cached_rule *rule;
		unsigned long next_sp, ra_at, ra;
		u64 frame;

		if (unlikely(pc - code_start >= code_size)) {
			const struct sp_mapping *mapping = walk->mappings;

			while (mapping < last && pc - 1 - mapping->start >= mapping->size)
				mapping++;
			if (mapping == last || !mapping->table)
				break;
			code_start = mapping->start + 1;
			code_size = mapping->size;
			code_bias = mapping->bias;
		}

		frame = pc + code_bias;
		rule = cache_slot(walk->cache, frame);
		if (unlikely(rule->frame != frame))
			break;

		next_sp = sp + rule->cfa_offset;
		if (rule->cfa_offset & FROM_FP) {
			if (fp_at) {
				if (unlikely(fp_at - low > span))
					break;
				sp_window_load(fp, fp_at + bias, out);
			}
			next_sp = fp + rule->cfa_offset - FROM_FP;
			if (unlikely(next_sp & (sizeof(long) - 1)))
				break;
		}

		ra_at = next_sp + rule->ra;
		if (unlikely(next_sp <= sp || ra_at - low > span)) {
			root = rule->cfa_offset == ROOT;
			if (root)
				*out++ = frame;
			break;
		}
		sp_window_load(ra, ra_at + bias, out);

		if (rule->fp)
			fp_at = ra_at + rule->fp;
		if (rule->aux)
			aux_at = ra_at + rule->aux;
		sp = next_sp;
		pc = ra & walk->pc_mask;
		*out++ = frame;
	}
out:
	sp_window_close();

	if (out != first) {
		/* The first frame was found by whatever step came before. */
		*first = stackprof_frame(*first, walk->flags);
		walk->nr_frames += out - first;
	}
	if (out != first && !root) {
		leave_slot(walk, STACKPROF_SLOT_FP, fp_at);
		leave_slot(walk, STACKPROF_SLOT_AUX, aux_at);
		sp_walk_enter(walk, pc, sp, STACKPROF_BY_TABLE);
	}
	return root;
}
