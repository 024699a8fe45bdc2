// SPDX-License-Identifier: GPL-2.0
/*
 * The inner loop of a user walk. A few hundred return addresses make up nearly
 * all frames, and nearly all their rules are "the CFA is sp or fp plus a
 * constant, and the rest is saved nearby". Those are cached by frame, in a form
 * that needs no call to apply. At anything else the loop leaves the walk at that
 * frame, for the general code.
 *
 * A cached rule says how far from sp or fp the return address lies. The caller's
 * sp, fp and aux are relative to that place, with 0 for "untouched". An exact pc
 * is looked up as the return address one byte after it, which has the same rule.
 */
#include "module/walker/step.h"

/* A rule's key is its frame, with one of these flipped unless the CFA is from sp. */
#define FROM_FP	BIT_ULL(63)
#define ROOT	BIT_ULL(62)

#define NOT_SAVED	(~0UL)
/* Adding this to a user address cannot wrap. */
#define MAX_RA_OFFSET	0x1000000

/*
 * Places on the stack include the window's @bias, and lie from @bottom to @top; @fp
 * is as it was found. The mapping's return addresses start at @code, as @first_frame.
 * @fp_at and @aux_at account for the frames up to @tracked.
 */
struct position {
	u64 frame;
	unsigned long sp;
	unsigned long fp;
	unsigned long fp_at;
	unsigned long aux_at;
	u64 *out;
	u64 *tracked;
	u64 *limit;
	unsigned long bottom;
	unsigned long top;
	unsigned long bias;
	unsigned long pc_mask;
	unsigned long code;
	unsigned long code_size;
	u64 first_frame;
};

enum stop {
	STOP_ROOT,
	STOP_REFUSED,
	/* From here on, the walk can go on by the cache. */
	STOP_LEFT_MAPPING,
	STOP_OTHER_KIND,
};

static struct sp_cached_rule *cache_slot(struct sp_rule_cache *cache, u64 frame)
{
	return &cache->rules[(u32)frame * 0x9e3779b1 >> (32 - SP_RULE_CACHE_BITS)];
}

static bool calls_push(const struct sp_abi *abi)
{
	return abi->slot_reg[STACKPROF_SLOT_RA] == SP_NO_REG;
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
	const s64 ra = (s64)rule->cfa_offset + rule->saved[STACKPROF_SLOT_RA];
	const s64 sp = -(s64)rule->saved[STACKPROF_SLOT_RA] - abi->cfa_above_sp;

	if (rule->kind != STACKPROF_RULE_CFA ||
	    rule->where[STACKPROF_SLOT_RA] != STACKPROF_WHERE_CFA ||
	    ((ra | sp) & (sizeof(long) - 1)) || ra > MAX_RA_OFFSET || sp != (s16)sp)
		return false;
	/* So that no step goes down the stack, or reads below it. */
	if (ra < 0 || ra + sp <= 0 || (calls_push(abi) && sp != sizeof(long)))
		return false;

	if (rule->cfa_reg == abi->slot_reg[STACKPROF_SLOT_FP])
		packed->key ^= FROM_FP;
	else if (rule->cfa_reg != abi->sp)
		return false;

	packed->ra_offset = (u32)ra;
	packed->sp = (s16)sp;
	return pack_slot(rule, STACKPROF_SLOT_FP, &packed->fp) &&
	       pack_slot(rule, STACKPROF_SLOT_AUX, &packed->aux);
}

static bool cache_rule(struct sp_walk *walk, const struct sp_mapping *mapping, u64 pc)
{
	const struct stackprof_rule *rule = sp_rule_at(mapping, pc - 1);
	struct sp_cached_rule packed = { .key = pc + mapping->bias };

	if ((rule->flags & (STACKPROF_RULE_PLANTED | STACKPROF_RULE_CLONE)) ||
	    sp_is_claimed(mapping, pc - 1))
		return false;
	if (rule->kind == STACKPROF_RULE_ROOT)
		packed.key ^= ROOT;
	else if (!pack(walk->abi, rule, &packed))
		return false;
	*cache_slot(walk->cache, packed.key) = packed;
	return true;
}

/*
 * Few frames need fp or aux, so steps from sp do not track them. This goes back over
 * those steps for the latest saves. It must come before the cache changes.
 */
static __always_inline void recover_saved_regs(struct position *at, struct sp_rule_cache *cache)
{
	bool has_fp = false, has_aux = false;
	const u64 *frame = at->out;
	unsigned long sp = at->sp;

	while (frame != at->tracked && !(has_fp && has_aux)) {
		const struct sp_cached_rule *rule = cache_slot(cache, *--frame);
		const unsigned long ra_at = sp - rule->sp;

		if (rule->fp && !has_fp) {
			at->fp_at = ra_at + rule->fp;
			has_fp = true;
		}
		if (rule->aux && !has_aux) {
			at->aux_at = ra_at + rule->aux;
			has_aux = true;
		}
		sp = ra_at - rule->ra_offset;
	}
	at->tracked = at->out;
}

/* Where a rule from fp has the return address, or a place above the top. */
static __always_inline unsigned long ra_by_fp(struct position *at,
					      const struct sp_cached_rule *rule)
{
	unsigned long fp = at->fp, ra_at;

	if (at->fp_at - at->bottom <= at->top - at->bottom)
		sp_window_load(fp, at->fp_at, fail);
	else if (at->fp_at != NOT_SAVED)
		goto fail;
	ra_at = fp + at->bias + rule->ra_offset;
	if (ra_at >= at->sp && ra_at + rule->sp > at->sp && !(ra_at & (sizeof(long) - 1)))
		return ra_at;
fail:
	return NOT_SAVED;
}

/* Writes the frame, and moves to its caller. Returns false at the end of the mapping or room. */
static __always_inline bool advance(struct position *at, const struct sp_cached_rule *rule,
				    unsigned long ra_at, unsigned long ra, enum stop *stop)
{
	const unsigned long into = (ra & at->pc_mask) - at->code;

	*at->out++ = at->frame;
	at->sp = ra_at + rule->sp;
	at->frame = at->first_frame + into;
	if (unlikely(into >= at->code_size)) {
		*stop = STOP_LEFT_MAPPING;
		return false;
	}
	return likely(at->out != at->limit);
}

/* Each loop is on its own, and has a copy of the position, so that all stays in registers. */
static sp_noinline enum stop run_by_sp(struct position *position, struct sp_rule_cache *cache)
{
	const struct sp_cached_rule *rule;
	struct position at = *position;
	enum stop stop = STOP_REFUSED;
	unsigned long ra_at, ra;

	if (!sp_window_open(at.bottom, at.top - at.bottom + sizeof(long)))
		return stop;
	do {
		rule = cache_slot(cache, at.frame);
		if (unlikely(rule->key != at.frame)) {
			stop = STOP_OTHER_KIND;
			break;
		}
		ra_at = at.sp + rule->ra_offset;
		if (unlikely(ra_at > at.top))
			break;
		sp_window_load(ra, ra_at, out);
	} while (advance(&at, rule, ra_at, ra, &stop));
out:
	sp_window_close();

	position->frame = at.frame;
	position->sp = at.sp;
	position->out = at.out;
	return stop;
}

/*
 * The same where calls push the return address, which then has no signature and lies just
 * below the caller's sp. So each is at least a word above the last, and a lower top keeps
 * the loop within its room without a count.
 */
static __always_inline enum stop run_by_pushed_sp(struct position *at, struct sp_rule_cache *cache,
						  const struct sp_cached_rule *rule)
{
	const unsigned long room = (at->limit - at->out - 1) * sizeof(long);
	const u64 bias = at->first_frame - at->code;
	unsigned long ra_at = at->sp + rule->ra_offset, top = at->top, ra;
	enum stop stop = STOP_REFUSED;
	u64 frame = at->frame;
	u64 *out = at->out;

	if (ra_at > top || !sp_window_open(ra_at, top - ra_at + sizeof(long)))
		return stop;
	if (top - ra_at > room)
		top = ra_at + room;
	for (;;) {
		sp_window_load(ra, ra_at, fault);
		*out++ = frame;
		frame = ra + bias;
		if (unlikely(ra - at->code >= at->code_size)) {
			stop = STOP_LEFT_MAPPING;
			break;
		}
		rule = cache_slot(cache, frame);
		if (unlikely(rule->key != frame)) {
			stop = STOP_OTHER_KIND;
			break;
		}
		ra_at += sizeof(long) + rule->ra_offset;
		if (unlikely(ra_at > top)) {
			stop = STOP_OTHER_KIND;
fault:
			ra_at -= sizeof(long) + rule->ra_offset;
			break;
		}
	}
	sp_window_close();
	at->frame = frame;
	at->sp = ra_at + sizeof(long);
	at->out = out;
	return stop;
}

static sp_noinline enum stop run_by_fp(struct position *position, struct sp_rule_cache *cache)
{
	const struct sp_cached_rule *rule;
	struct position at = *position;
	enum stop stop = STOP_REFUSED;
	unsigned long ra_at, ra;

	recover_saved_regs(&at, cache);
	if (!sp_window_open(at.bottom, at.top - at.bottom + sizeof(long)))
		return stop;
	do {
		rule = cache_slot(cache, at.frame);
		if (rule->key != (at.frame ^ FROM_FP)) {
			stop = STOP_OTHER_KIND;
			break;
		}
		ra_at = ra_by_fp(&at, rule);
		if (unlikely(ra_at > at.top))
			break;
		sp_window_load(ra, ra_at, out);
		if (rule->fp)
			at.fp_at = ra_at + rule->fp;
		if (rule->aux)
			at.aux_at = ra_at + rule->aux;
	} while (advance(&at, rule, ra_at, ra, &stop));
out:
	sp_window_close();

	position->frame = at.frame;
	position->sp = at.sp;
	position->fp_at = at.fp_at;
	position->aux_at = at.aux_at;
	position->out = at.out;
	position->tracked = at.out;
	return stop;
}

static unsigned long pc_of(const struct position *at)
{
	return at->frame - at->first_frame + at->code;
}

/* No step reads above the anchor, so the run ends with the frame that holds it, or before. */
static void stop_at_anchor(const struct sp_overlay *overlay, struct position *at)
{
	const unsigned long anchor = sp_overlay_anchor(overlay);

	if (anchor && anchor + at->bias >= at->sp && anchor + at->bias < at->top)
		at->top = anchor + at->bias;
}

static const struct sp_mapping *enter_mapping(struct sp_walk *walk, struct position *at)
{
	const unsigned long pc = pc_of(at);
	const struct sp_mapping *mapping = sp_walk_mapping(walk, pc - 1);

	if (!mapping || !mapping->table)
		return NULL;
	if (unlikely(mapping->layout))
		walk->hooks->meet(walk, mapping);
	if (unlikely(walk->overlay))
		stop_at_anchor(walk->overlay, at);
	at->code = mapping->start + 1;
	at->code_size = mapping->size;
	at->first_frame = at->code + mapping->bias;
	at->frame = pc + mapping->bias;
	return mapping;
}

static __always_inline enum stop run(struct sp_walk *walk, const struct sp_mapping *mapping,
				     struct position *at)
{
	const struct sp_cached_rule *rule = cache_slot(walk->cache, at->frame);
	const u64 kind = rule->key ^ at->frame;

	if (likely(!kind))
		return calls_push(walk->abi) ? run_by_pushed_sp(at, walk->cache, rule) :
					       run_by_sp(at, walk->cache);
	if (kind == FROM_FP)
		return run_by_fp(at, walk->cache);
	if (kind == ROOT) {
		*at->out++ = at->frame;
		return STOP_ROOT;
	}
	recover_saved_regs(at, walk->cache);
	return cache_rule(walk, mapping, pc_of(at)) ? STOP_OTHER_KIND : STOP_REFUSED;
}

/*
 * The run has stopped short of @top. Steps out of the frame that holds the anchor, unless its
 * return address lay below that, and notes it as the host.
 */
static sp_noinline enum stop pass_anchor(struct sp_walk *walk, const struct sp_mapping *mapping,
					 struct position *at, unsigned long top)
{
	const unsigned long anchor = at->top;
	u64 *const limit = at->limit, *const out = at->out;
	struct sp_overlay *overlay = walk->overlay;
	enum stop stop = STOP_OTHER_KIND;

	at->top = top;
	if (at->sp <= anchor) {
		at->limit = out + 1;
		stop = run(walk, mapping, at);
		at->limit = limit;
		if (at->out == out)
			return STOP_REFUSED;
	}
	if (at->sp > anchor)
		overlay->groups[overlay->next++].host = overlay->base + (at->out - walk->frames);
	stop_at_anchor(overlay, at);
	return stop == STOP_REFUSED ? STOP_OTHER_KIND : stop;
}

static unsigned long enter_slot(const struct sp_walk *walk, unsigned int slot)
{
	return walk->saved_at[slot] ? walk->saved_at[slot] + walk->window.bias : NOT_SAVED;
}

static void leave_slot(struct sp_walk *walk, unsigned int slot, unsigned long place)
{
	if (place == NOT_SAVED)
		return;
	walk->saved_at[slot] = place - (unsigned long)walk->window.bias;
	walk->regs.valid &= ~sp_reg_bit(walk->abi->slot_reg[slot]);
}

static void leave(struct sp_walk *walk, const struct position *at, u32 nr_steps)
{
	const unsigned long sp = at->sp - at->bias, from_sp = sp_stack_pointer(walk);
	u32 kept;

	leave_slot(walk, STACKPROF_SLOT_FP, at->fp_at);
	leave_slot(walk, STACKPROF_SLOT_AUX, at->aux_at);
	kept = nr_steps == 1 ? sp_untouched_regs(walk, sp) : 0;
	sp_walk_enter(walk, pc_of(at), sp, STACKPROF_BY_TABLE);
	walk->regs.valid |= kept;
	if (walk->overlay)
		sp_overlay_note_step(walk, from_sp);
}

bool sp_steps_by_cache(struct sp_walk *walk)
{
	const unsigned int fp_reg = walk->abi->slot_reg[STACKPROF_SLOT_FP];
	const bool exact = walk->flags & STACKPROF_FRAME_EXACT;
	u64 *const first = walk->frames + walk->nr_frames;
	struct position at = {
		.frame = walk->regs.pc + exact,
		.sp = sp_stack_pointer(walk) + walk->window.bias,
		.fp = walk->regs.valid & sp_reg_bit(fp_reg) ? walk->regs.r[fp_reg] : 0,
		.fp_at = enter_slot(walk, STACKPROF_SLOT_FP),
		.aux_at = enter_slot(walk, STACKPROF_SLOT_AUX),
		.out = first,
		.tracked = first,
		.limit = walk->frames + walk->max_frames,
		.bottom = walk->window.start + walk->window.bias,
		.top = walk->window.start + walk->window.bias + walk->window.size - sizeof(long),
		.bias = walk->window.bias,
		.pc_mask = walk->pc_mask,
	};
	const unsigned long top = at.top;
	const struct sp_mapping *mapping = NULL;
	enum stop stop = STOP_LEFT_MAPPING;

	if (walk->window.size < sizeof(long) || at.sp - at.bottom >= walk->window.size ||
	    ((at.sp | at.bias | walk->saved_at[STACKPROF_SLOT_FP]) & (sizeof(long) - 1)))
		return false;

	while (at.out != at.limit && stop >= STOP_LEFT_MAPPING) {
		if (stop == STOP_LEFT_MAPPING)
			mapping = enter_mapping(walk, &at);
		if (!mapping)
			break;
		stop = run(walk, mapping, &at);
		if (unlikely(stop == STOP_REFUSED) && at.top != top && at.out != at.limit)
			stop = pass_anchor(walk, mapping, &at, top);
	}
	if (at.out == first)
		return false;

	if (stop != STOP_ROOT)
		recover_saved_regs(&at, walk->cache);
	/* The first frame was found by whatever step came before. */
	*first = stackprof_frame(*first - exact, walk->flags);
	walk->nr_frames += at.out - first;
	if (stop != STOP_ROOT)
		leave(walk, &at, at.out - first);
	return stop == STOP_ROOT;
}
