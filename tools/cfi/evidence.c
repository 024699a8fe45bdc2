// SPDX-License-Identifier: GPL-2.0
/*
 * Code that never returns, or does so only past a jump table, has no anchor. The ABI still tells
 * the start of a function from its middle: only there is the stack misaligned for a call, the
 * link register worth saving, or a preserved register not free to use.
 */
#include "tools/cfi/flow.h"

/**
 * struct conduct - what the blocks of an attempt do
 * @sound_calls: some call is made from a frame that allows one
 * @unsound_calls: some call is not, and its callee might mind
 * @dispatches: it jumps through a register
 * @dispatches_in_frame: and has a frame there
 * @uses_stack: it refers to the frame, or changes a preserved register
 * @pops_too_much: the sp gets above its place at a function's start
 * @depth_differs: the sp at some call is not as it was at the start
 */
struct conduct {
	bool sound_calls;
	bool unsound_calls;
	bool dispatches;
	bool dispatches_in_frame;
	bool uses_stack;
	bool pops_too_much;
	bool depth_differs;
};

static void note_call(struct cfi_flow_graph *flow, const struct cfi_machine *machine,
		      const struct cfi_insn *insn, u32 offset, struct conduct *conduct)
{
	const struct sp_abi *abi = machine->arch->abi;
	const bool has_link = abi->slot_reg[STACKPROF_SLOT_RA] != SP_NO_REG;
	struct stackprof_rule rule;
	s32 depth, first_depth;
	const bool has_depth = cfi_machine_depth(machine, &depth);
	bool sound = cfi_machine_rule(machine, &rule);
	u32 popped;

	if (has_depth)
		sound &= depth > 0 && (has_link || !((depth + abi->word) % CFI_CALL_ALIGN));
	conduct->sound_calls |= sound;
	/* Compilers do not align the stack for a helper that they know. */
	conduct->unsound_calls |= !sound &&
				  (has_link || cfi_fate_of(flow->map, insn, offset, &popped) !=
				   CFI_RETURNS);
	if (has_depth && cfi_machine_depth(&cfi_block(flow, 0)->before, &first_depth))
		conduct->depth_differs |= has_link ? depth != first_depth :
					  (depth - first_depth) % CFI_CALL_ALIGN;
}

/* A function saves a register before it changes it. */
static bool has_sound_frame(const struct cfi_machine *machine)
{
	struct stackprof_rule rule;
	s32 depth;

	return (!cfi_machine_depth(machine, &depth) || depth > 0) &&
	       cfi_machine_rule(machine, &rule) &&
	       rule.where[STACKPROF_SLOT_FP] != STACKPROF_WHERE_LOST &&
	       rule.where[STACKPROF_SLOT_AUX] != STACKPROF_WHERE_LOST;
}

static void observe_block(struct cfi_flow_graph *flow, const struct cfi_block *block,
			  struct conduct *conduct)
{
	struct cfi_machine machine = block->before;
	struct cfi_insn insn;
	unsigned int i;
	s32 depth;
	u32 at;

	for (at = block->start; at < block->end && cfi_next_insn(flow->map, at, &insn);
	     at += insn.size) {
		conduct->uses_stack |= insn.writes & (machine.arch->preserved |
						      BIT(machine.arch->abi->sp));
		for (i = 0; i < insn.nr_effects; i++)
			conduct->uses_stack |= cfi_get(&machine, insn.effects[i].base, 0).kind >=
					       CFI_VALUE_SLOT;
		cfi_run(flow->map, &machine, &insn, at);
		conduct->pops_too_much |= cfi_machine_depth(&machine, &depth) && depth < 0;
		if (insn.flow == CFI_FLOW_CALL && !insn.fetches_pc)
			note_call(flow, &machine, &insn, at, conduct);
		if (insn.flow == CFI_FLOW_JUMP && !insn.reference) {
			conduct->dispatches = true;
			conduct->dispatches_in_frame |= has_sound_frame(&machine);
		}
	}
}

static struct conduct observe(struct cfi_flow_graph *flow)
{
	struct conduct conduct = {};
	guint i;

	for (i = 0; i < flow->blocks->len; i++)
		observe_block(flow, cfi_block(flow, i), &conduct);
	return conduct;
}

/* It makes a frame, and then calls or dispatches. */
bool cfi_flow_starts_function(struct cfi_flow_graph *flow)
{
	const struct conduct conduct = observe(flow);

	return !conduct.unsound_calls && !conduct.pops_too_much &&
	       (conduct.sound_calls || conduct.dispatches_in_frame);
}

/* It jumps through a register, and until then does nothing that needs a frame. */
bool cfi_flow_is_thunk(struct cfi_flow_graph *flow)
{
	const struct conduct conduct = observe(flow);

	return conduct.dispatches && !conduct.uses_stack && !conduct.sound_calls &&
	       !conduct.unsound_calls;
}

/* It has no prologue, as the next function would. */
bool cfi_flow_keeps_frame(struct cfi_flow_graph *flow)
{
	return !observe(flow).depth_differs;
}
