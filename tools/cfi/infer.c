// SPDX-License-Identifier: GPL-2.0
/*
 * Rules for code that has no CFI, or wrong CFI, from its instructions. This file chooses where to
 * start, in order of confidence, and what it takes for an attempt to count:
 *
 *	1. Functions that are exported or called. Their state is known.
 *	2. What follows a call that might not return, if it is anchored.
 *	3. Orphans, which nothing is known to reach: functions behind pointers, and the cases of
 *	   jump tables. Each likely state is tried, and one that is anchored counts.
 *	4. Of the last two kinds, those that have no anchor but can be nothing else.
 *
 * No jump table is ever read. What is left has no rule, so the walk marks its caller as a guess.
 */
#include "tools/cfi/claims.h"

#define MAX_PADDING		64
#define FUNCTION_ALIGN		16
#define PROLOGUE_INSNS		4
#define MAX_ORPHAN_BYTES	(16U << 10)
/* To look at this many marks takes as long as to follow an instruction. */
#define BYTES_PER_STEP		64

/*
 * Functions come first, since a cold part that is tried before its function leads into it in
 * the wrong state. What has no anchor comes last, since any round may bring one.
 */
enum round {
	ROUND_FUNCTIONS,
	ROUND_ANCHORED,
	ROUND_LAST,
};

/**
 * struct inference - for one file
 * @map: the code
 * @claims: the attempts
 * @at_entry: the state at the start of a function
 * @nr_put_off: postponed calls that have been tried in vain; they are at the front of their list
 * @round: of the search for orphans
 * @owner: the function whose start that search has passed last
 * @in_data: since then it has met bytes that are no instruction, so it may be out of step
 */
struct inference {
	struct cfi_codemap map;
	struct cfi_claims claims;
	struct cfi_machine at_entry;
	guint nr_put_off;
	enum round round;
	u32 owner;
	bool in_data;
};

/* False if it is refuted. */
static bool attempt(struct inference *inference, u32 offset, const struct cfi_machine *machine)
{
	struct cfi_flow_graph *flow = &inference->claims.flow;

	flow->trusted = false;
	return cfi_flow_explore(flow, offset, machine);
}

static bool conclude(struct inference *inference, bool succeeded, u32 owner)
{
	if (succeeded)
		cfi_claim(&inference->claims, owner);
	else
		cfi_flow_abandon(&inference->claims.flow);
	return succeeded;
}

static bool is_anchored(const struct inference *inference)
{
	return cfi_block(&inference->claims.flow, 0)->anchored;
}

static bool try_anchored(struct inference *inference, u32 offset,
			 const struct cfi_machine *machine, u32 owner)
{
	return conclude(inference, attempt(inference, offset, machine) && is_anchored(inference),
			owner);
}

static void follow_trusted(struct inference *inference, u32 offset,
			   const struct cfi_machine *machine)
{
	inference->claims.flow.trusted = true;
	if (cfi_is_unsettled(cfi_marks(&inference->map, offset)) &&
	    cfi_flow_explore(&inference->claims.flow, offset, machine))
		cfi_claim(&inference->claims, offset);
}

static struct cfi_lead *postponed_at(const struct inference *inference, guint index)
{
	return &g_array_index(inference->claims.postponed, struct cfi_lead, index);
}

static void put_off(struct inference *inference, const struct cfi_lead *lead)
{
	GArray *postponed = inference->claims.postponed;

	g_array_append_vals(postponed, lead, 1);
	*postponed_at(inference, postponed->len - 1) = *postponed_at(inference,
								     inference->nr_put_off);
	*postponed_at(inference, inference->nr_put_off++) = *lead;
}

/* Steps 1 and 2. */
static void follow_leads(struct inference *inference)
{
	GArray *entries = inference->map.entries, *postponed = inference->claims.postponed;
	struct cfi_lead lead;
	u32 offset;

	while (entries->len || postponed->len > inference->nr_put_off) {
		if (postponed->len == inference->nr_put_off) {
			offset = g_array_index(entries, u32, entries->len - 1);
			g_array_set_size(entries, entries->len - 1);
			follow_trusted(inference, offset, &inference->at_entry);
			continue;
		}
		lead = *postponed_at(inference, postponed->len - 1);
		g_array_set_size(postponed, postponed->len - 1);
		if (cfi_is_unsettled(cfi_marks(&inference->map, lead.offset)) &&
		    !try_anchored(inference, lead.offset, &lead.machine, lead.owner))
			put_off(inference, &lead);
	}
}

/* The callee returns, or what follows is a loop; either way it must not be the next function. */
static bool goes_on(struct inference *inference, const struct cfi_lead *lead)
{
	struct cfi_flow_graph *flow = &inference->claims.flow;
	const u32 first = cfi_skip_padding(inference->map.compiler->decoder, lead->offset,
					   lead->offset + MAX_PADDING);

	if ((cfi_marks(&inference->map, first) & CFI_ENTRY) ||
	    !attempt(inference, lead->offset, &lead->machine))
		return false;
	return is_anchored(inference) ||
	       (!flow->has_conflict && (lead->returns || flow->loops_to <= first) &&
		cfi_flow_keeps_frame(flow));
}

static void follow_put_off(struct inference *inference)
{
	struct cfi_lead lead;

	while (inference->nr_put_off) {
		lead = *postponed_at(inference, --inference->nr_put_off);
		g_array_set_size(inference->claims.postponed, inference->nr_put_off);
		if (cfi_is_unsettled(cfi_marks(&inference->map, lead.offset)) &&
		    conclude(inference, goes_on(inference, &lead), lead.owner))
			follow_leads(inference);
	}
}

/* The rule of the settled code after @offset, if that is the middle of a function. */
static const struct stackprof_rule *rule_after(struct cfi_codemap *map, u32 offset)
{
	const u32 start = offset, end = offset + MIN(MAX_ORPHAN_BYTES, UINT32_MAX - offset);

	while (offset < end && cfi_is_unsettled(cfi_marks(map, offset)))
		offset++;
	map->budget -= MIN(map->budget, (offset - start) / BYTES_PER_STEP);
	return (cfi_marks(map, offset) & (CFI_HEAD | CFI_ENTRY)) == CFI_HEAD ?
	       cfi_best_rule(map, offset) : NULL;
}

/* Whether there is code with the frame of @machine after @offset, before the next function. */
static bool is_enclosed(struct cfi_codemap *map, u32 offset, const struct cfi_machine *machine)
{
	const struct stackprof_rule *rule = rule_after(map, offset);

	return rule && cfi_machine_judge(machine, rule) == CFI_AGREES;
}

/* Rather than the rest of some other orphan. */
static bool follows_code(const struct inference *inference, u32 offset)
{
	return !(offset % FUNCTION_ALIGN) ||
	       !cfi_is_unsettled(cfi_marks(&inference->map, offset - 1));
}

static bool try_as_function(struct inference *inference, u32 offset,
			    const struct cfi_lead *dispatch)
{
	struct cfi_flow_graph *flow = &inference->claims.flow;
	const bool has_cfi = cfi_marks(&inference->map, offset) & CFI_HAS_CFI;
	const bool frameless = dispatch && cfi_machine_has_left(&dispatch->machine);
	bool counts = attempt(inference, offset, &inference->at_entry);

	if (counts && !is_anchored(inference))
		counts = !has_cfi && !inference->in_data && !flow->has_conflict &&
			 (cfi_flow_starts_function(flow) ||
			  (inference->round == ROUND_LAST && (!dispatch || frameless) &&
			   follows_code(inference, offset) &&
			   cfi_flow_is_thunk(flow)));
	if (!counts)
		return conclude(inference, false, 0);

	/* The cases of a function without a frame look like functions themselves. */
	if (!frameless || !(flow->rejoins ||
			    (offset < dispatch->offset && rule_after(&inference->map, offset)))) {
		cfi_set_marks(&inference->map, offset, 0, CFI_ENTRY | CFI_LABEL);
		inference->owner = offset;
	}
	return conclude(inference, true, inference->owner);
}

static bool try_as_case(struct inference *inference, u32 offset, const struct cfi_lead *dispatch)
{
	struct cfi_flow_graph *flow = &inference->claims.flow;
	bool counts = attempt(inference, offset, &dispatch->machine);

	if (counts && !is_anchored(inference))
		counts = inference->round == ROUND_LAST && !dispatch->ambiguous &&
			 !flow->has_conflict && !flow->has_lost && !flow->stray &&
			 !(cfi_marks(&inference->map, offset) & CFI_HAS_CFI) &&
			 offset < dispatch->offset &&
			 is_enclosed(&inference->map, offset, &dispatch->machine) &&
			 cfi_flow_keeps_frame(flow);
	return conclude(inference, counts, dispatch->owner);
}

/* In the state that the rule at @model stands for. */
static bool try_like(struct inference *inference, u32 offset, u32 model, u32 owner)
{
	const struct stackprof_rule *rule = cfi_best_rule(&inference->map, model);
	struct cfi_machine machine;

	return rule && cfi_machine_resume(&machine, inference->at_entry.arch, rule) &&
	       try_anchored(inference, offset, &machine, owner);
}

static bool has_prologue(struct cfi_codemap *map, u32 offset)
{
	struct cfi_insn insn;
	unsigned int i;

	for (i = 0; i < PROLOGUE_INSNS && cfi_next_insn(map, offset, &insn) &&
	     insn.flow <= CFI_FLOW_NOP; i++, offset += insn.size)
		if (insn.writes & BIT(map->compiler->arch->abi->sp))
			return true;
	return false;
}

static bool try_likely_function(struct inference *inference, u32 offset,
				const struct cfi_lead *dispatch)
{
	const bool aligned = !(offset % FUNCTION_ALIGN);
	const bool prologue = has_prologue(&inference->map, offset);
	bool found;

	inference->claims.flow.insists = aligned && prologue;
	found = (aligned || prologue) && try_as_function(inference, offset, dispatch);
	inference->claims.flow.insists = false;
	return found;
}

static bool adopt(struct inference *inference, u32 offset)
{
	const struct cfi_lead *dispatch = g_hash_table_lookup(inference->claims.dispatches,
							      GUINT_TO_POINTER(inference->owner));
	const u32 marks = cfi_marks(&inference->map, offset);
	u32 stray;

	if ((marks & CFI_PLANTED) && cfi_settle_fiber(&inference->map, offset))
		return true;
	if (inference->round == ROUND_FUNCTIONS)
		return !(marks & CFI_HAS_CFI) && try_likely_function(inference, offset, dispatch);
	if ((marks & CFI_HAS_CFI) && try_like(inference, offset, offset, inference->owner))
		return true;
	if (try_as_function(inference, offset, dispatch))
		return true;
	stray = inference->claims.flow.stray;
	if (dispatch && !cfi_machine_has_left(&dispatch->machine) &&
	    try_as_case(inference, offset, dispatch))
		return true;
	if (stray && try_like(inference, offset, stray,
			      rule_after(&inference->map, offset) ? inference->owner : offset))
		return true;
	return try_like(inference, offset, offset - 1, inference->owner);
}

/* To the next place where control might arrive without falling there. */
static u32 skip_orphan(struct inference *inference, u32 offset, u32 end)
{
	struct cfi_codemap *map = &inference->map;
	const unsigned int unit = map->compiler->arch->abi->code_align;
	struct cfi_insn insn;

	do {
		if (!cfi_decode(map->compiler->decoder, offset, &insn)) {
			inference->in_data = true;
			return offset + MIN(unit, end - offset);
		}
		/* Data may end in the middle of what looks like an instruction. */
		while (++offset < end && --insn.size)
			if ((cfi_marks(map, offset) & CFI_DONE) ||
			    (inference->in_data && !(offset % FUNCTION_ALIGN)))
				return offset;
	} while (offset < end && cfi_falls_through(&insn) && insn.flow != CFI_FLOW_CALL &&
		 ((insn.flow != CFI_FLOW_NOP && !inference->in_data) || offset % FUNCTION_ALIGN) &&
		 cfi_is_unsettled(cfi_marks(map, offset)));
	return offset;
}

static void adopt_in_range(struct inference *inference, struct cfi_range range)
{
	struct cfi_codemap *map = &inference->map;
	u32 at = range.start, marks, code;

	inference->owner = at;
	inference->in_data = false;
	while (at < range.end && map->budget) {
		marks = cfi_marks(map, at);
		if (marks & CFI_ENTRY)
			inference->owner = at;
		if (marks & CFI_DONE) {
			inference->in_data = false;
			at++;
			continue;
		}
		code = cfi_skip_padding(map->compiler->decoder, at, range.end);
		if (code != at)
			at = code;
		else if (adopt(inference, at) && (cfi_marks(map, at) & CFI_DONE))
			follow_leads(inference);
		else
			at = skip_orphan(inference, at, range.end);
	}
}

static void adopt_orphans(struct inference *inference, enum round round)
{
	GArray *ranges = inference->map.ranges;
	guint i;

	inference->round = round;
	cfi_forget_tries(&inference->map);
	for (i = 0; i < ranges->len; i++)
		adopt_in_range(inference, g_array_index(ranges, struct cfi_range, i));
}

static void follow_suspects(struct inference *inference, const GArray *starts)
{
	const struct stackprof_rule *rule;
	struct cfi_machine machine;
	guint i;

	for (i = 0; i < starts->len; i++) {
		rule = cfi_rule_at(inference->map.compiler, g_array_index(starts, u32, i));
		if (rule && cfi_machine_resume(&machine, inference->at_entry.arch, rule))
			follow_trusted(inference, g_array_index(starts, u32, i), &machine);
	}
}

void cfi_infer(struct cfi_compiler *compiler, u32 root)
{
	g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(u32));
	struct inference inference = {};
	struct cfi_codemap *map = &inference.map;

	cfi_codemap_init(map, compiler);
	cfi_claims_init(&inference.claims, map);
	cfi_machine_enter(&inference.at_entry, compiler->arch);

	cfi_open_gaps(map);
	cfi_open_suspects(map, suspects);
	cfi_survey(map);
	if (root)
		cfi_settle_entry_point(map, root);
	cfi_note_exported(map);

	follow_suspects(&inference, suspects);
	follow_leads(&inference);
	adopt_orphans(&inference, ROUND_FUNCTIONS);
	adopt_orphans(&inference, ROUND_ANCHORED);
	cfi_forget_tries(map);
	follow_put_off(&inference);
	adopt_orphans(&inference, ROUND_LAST);
	follow_put_off(&inference);

	cfi_distrust_rest(map);
	cfi_find_bounds(map);
	cfi_lay_inferred(map);
	cfi_claims_release(&inference.claims);
	cfi_codemap_release(map);
}
