// SPDX-License-Identifier: GPL-2.0
#include "tools/cfi/claims.h"

#define MAX_LEADS	32768
/* From the instruction that takes the address of a fiber's last label, to that label. */
#define PLANTED_REACH	128

void cfi_claims_init(struct cfi_claims *claims, struct cfi_codemap *map)
{
	cfi_flow_init(&claims->flow, map);
	claims->postponed = g_array_new(false, false, sizeof(struct cfi_lead));
	claims->dispatches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	claims->clashes = g_array_new(false, false, sizeof(u32));
}

void cfi_claims_release(struct cfi_claims *claims)
{
	cfi_flow_release(&claims->flow);
	g_array_unref(claims->postponed);
	g_hash_table_unref(claims->dispatches);
	g_array_unref(claims->clashes);
}

static u32 number_of(struct cfi_codemap *map, const struct stackprof_rule *rule)
{
	struct stackprof_rule inferred = *rule;

	inferred.flags |= STACKPROF_RULE_INFERRED;
	return rule->kind ? cfi_rule_number(map->compiler, &inferred) : 0;
}

/* Whether the CFI at @offset would find a false caller from this state. */
static bool refutes(struct cfi_codemap *map, u32 offset, const struct cfi_machine *machine)
{
	const struct stackprof_rule *cfi = cfi_rule_at(map->compiler, offset);
	const unsigned int sp = machine->arch->abi->sp;
	s32 depth;

	if (!cfi || cfi->flags || cfi->where[STACKPROF_SLOT_RA] == STACKPROF_WHERE_LOST)
		return false;
	/* A helper that pops its return address runs on in its caller's frame. */
	if (cfi_machine_depth(machine, &depth) && depth < 0)
		return false;
	return cfi_machine_judge(machine, cfi) == CFI_CONTRADICTS ||
	       (cfi->kind == STACKPROF_RULE_CFA && cfi->cfa_reg == sp &&
		machine->regs[sp].kind != CFI_VALUE_FRAME &&
		(cfi_marks(map, offset) & CFI_LOSES_SP));
}

/* With no rule to put in its place, wrong CFI belongs to code that is switching stacks. */
static u32 repair(struct cfi_codemap *map, u32 offset, const struct cfi_machine *machine,
		  bool proven)
{
	struct stackprof_rule rule;

	if (!refutes(map, offset, machine))
		return 0;
	if (!proven)
		return cfi_rule_number(map->compiler, &cfi_in_doubt);
	return number_of(map, cfi_machine_rule(machine, &rule) ? &rule : &cfi_dead_end);
}

static void note_dispatch(struct cfi_claims *claims, u32 owner, const struct cfi_machine *machine)
{
	struct cfi_lead *lead = g_hash_table_lookup(claims->dispatches, GUINT_TO_POINTER(owner));
	struct stackprof_rule rule, other;

	if (!cfi_machine_rule(machine, &rule))
		return;
	if (!lead) {
		if (g_hash_table_size(claims->dispatches) == MAX_LEADS)
			return;
		lead = g_new0(struct cfi_lead, 1);
		g_hash_table_insert(claims->dispatches, GUINT_TO_POINTER(owner), lead);
	} else if (cfi_machine_has_left(machine)) {
		return;
	} else if (!cfi_machine_has_left(&lead->machine)) {
		cfi_machine_rule(&lead->machine, &other);
		if (memcmp(&rule, &other, sizeof(rule)) != 0)
			lead->ambiguous = true;
		else
			cfi_machine_meet(&lead->machine, machine);
		return;
	}
	lead->owner = owner;
	lead->machine = *machine;
}

static void note_postponed(struct cfi_claims *claims, const struct cfi_block *block,
			   const struct cfi_insn *call, u32 owner,
			   const struct cfi_machine *machine)
{
	struct cfi_lead lead = { .offset = block->end, .owner = owner, .machine = *machine };
	u32 popped;

	if (claims->postponed->len == MAX_LEADS)
		return;
	lead.returns = cfi_fate_of(claims->flow.map, call, block->end - call->size, &popped) ==
		       CFI_RETURNS;
	cfi_machine_come_back(&lead.machine, call, popped);
	g_array_append_val(claims->postponed, lead);
}

/* @insn is the last of @block, and @machine the state after it. */
static void note_leads(struct cfi_claims *claims, const struct cfi_block *block,
		       const struct cfi_insn *insn, u32 owner, const struct cfi_machine *machine)
{
	struct cfi_codemap *map = claims->flow.map;
	const u32 target = cfi_target(insn, block->end - insn->size);

	if (block->postponed)
		note_postponed(claims, block, insn, owner, machine);
	if (block->clash)
		g_array_append_val(claims->clashes, block->clash);

	if (!cfi_is_direct(insn)) {
		if ((insn->flow == CFI_FLOW_JUMP && !insn->reference) ||
		    (block->lost && insn->through != SP_NO_REG))
			note_dispatch(claims, owner, machine);
	} else if (insn->flow == CFI_FLOW_CALL ||
		   (!insn->condition && !(cfi_marks(map, target) & CFI_INNER) &&
		    cfi_machine_has_left(machine) && cfi_machine_has_restored(machine))) {
		cfi_note_entry(map, target);
	}
}

static void claim_block(struct cfi_claims *claims, const struct cfi_block *block, u32 owner)
{
	struct cfi_codemap *map = claims->flow.map;
	struct cfi_machine machine = block->before;
	struct stackprof_rule rule;
	struct cfi_insn insn = {};
	bool changed = true;
	u32 at, number = 0;

	for (at = block->start; at < block->end; at += insn.size) {
		if (!cfi_decode(map->compiler->decoder, at, &insn))
			return;
		/* The rule for a call also serves while the callee runs. */
		if (insn.flow == CFI_FLOW_CALL)
			changed = cfi_run(map, &machine, &insn, at);
		if (cfi_marks(map, at) & CFI_HAS_CFI) {
			number = repair(map, at, &machine, block->proven);
		} else if (changed) {
			cfi_machine_rule(&machine, &rule);
			number = number_of(map, &rule);
		}
		cfi_settle(map, at, insn.size, number);
		changed = insn.flow == CFI_FLOW_CALL || cfi_machine_run(&machine, &insn) ||
			  (cfi_marks(map, at) & CFI_HAS_CFI);

		if (insn.reference == CFI_REFERS_TO_ADDRESS && claims->flow.blocks->len == 1 &&
		    insn.distance > 0 && insn.distance < PLANTED_REACH && block->anchored)
			cfi_set_marks(map, cfi_target(&insn, at), 0, CFI_PLANTED);
	}
	cfi_note_piece(map, block->start, block->end, owner);
	if (insn.size)
		note_leads(claims, block, &insn, owner, &machine);
}

/* Takes the rules away from all that is sure to follow. */
static void withdraw_rules(struct cfi_flow_graph *flow, u32 offset)
{
	struct cfi_machine nothing;
	struct cfi_insn insn;
	guint i;
	u32 at;

	cfi_machine_resume(&nothing, flow->map->compiler->arch, &cfi_dead_end);
	flow->trusted = true;
	flow->overrules = true;
	if ((cfi_marks(flow->map, offset) & (CFI_HEAD | CFI_ENTRY | CFI_HAS_CFI)) == CFI_HEAD &&
	    cfi_flow_explore(flow, offset, &nothing)) {
		for (i = 0; i < flow->blocks->len; i++)
			for (at = cfi_block(flow, i)->start; at < cfi_block(flow, i)->end &&
			     cfi_decode(flow->map->compiler->decoder, at, &insn); at += insn.size)
				cfi_settle(flow->map, at, insn.size, 0);
	}
	flow->overrules = false;
}

void cfi_claim(struct cfi_claims *claims, u32 owner)
{
	struct cfi_flow_graph *flow = &claims->flow;
	struct cfi_lead *dispatch;
	guint i;

	for (i = 0; i < flow->blocks->len; i++) {
		const struct cfi_block *block = cfi_block(flow, i);

		if (block->frameless_call && !block->anchored && i)
			continue;
		/* CFI that is known to be wrong must not stay, even where nothing is proven. */
		if (block->proven || !flow->has_conflict ||
		    (block->sure && (cfi_marks(flow->map, block->start) & CFI_HAS_CFI)))
			claim_block(claims, block, owner);
	}
	dispatch = g_hash_table_lookup(claims->dispatches, GUINT_TO_POINTER(owner));
	for (i = 0; dispatch && i < flow->blocks->len; i++)
		dispatch->offset = MAX(dispatch->offset, cfi_block(flow, i)->end);
	for (i = 0; i < claims->clashes->len; i++)
		withdraw_rules(flow, g_array_index(claims->clashes, u32, i));
	g_array_set_size(claims->clashes, 0);
}
