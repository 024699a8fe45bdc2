/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One attempt: from an offset and a state, all the unsettled code that can be reached, as a
 * graph of basic blocks with the state at the start of each.
 *
 * A state can be proven in two ways. A block is *sure* if it is reached from the start by edges
 * that are certain, so it is right if the start is. It is *anchored* if it leads to a return
 * that takes the return address from where the state has it, or to code whose rule agrees. Then
 * it is right wherever the attempt started.
 */
#ifndef _STACKPROF_CFI_FLOW_H
#define _STACKPROF_CFI_FLOW_H

#include "tools/cfi/codemap.h"

#define CFI_NO_BLOCK	UINT32_MAX
/* Of the stack at a call. */
#define CFI_CALL_ALIGN	16

enum cfi_edge {
	CFI_EDGE_NEXT,
	CFI_EDGE_TARGET,
	CFI_NR_EDGES
};

/**
 * struct cfi_block - a basic block
 * @start: its first offset
 * @end: and where it ends
 * @next: by enum cfi_edge, the blocks that it leads to, or CFI_NO_BLOCK
 * @clash: if not 0, settled code that it leads to, and whose rule does not fit
 * @queued: private
 * @visits: private
 * @sure: see above
 * @anchored: see above
 * @proven: it is anchored, or sure, or certain to follow a block that is anchored
 * @doubts_next: the edge to the next instruction is not certain
 * @failed: something in it cannot be, given its state
 * @lost: it returns, but the state no longer tells to where
 * @frameless_call: it calls without a frame, as where a branch that is never taken leads astray
 * @odd_frame: it treats the stack as the start of another function would
 * @postponed: it ends in a call, after which it is not clear that the function goes on
 * @before: the state at @start
 */
struct cfi_block {
	u32 start;
	u32 end;
	u32 next[CFI_NR_EDGES];
	u32 clash;
	bool queued;
	u8 visits;
	bool sure;
	bool anchored;
	bool proven;
	bool doubts_next;
	bool failed;
	bool lost;
	bool frameless_call;
	bool odd_frame;
	bool postponed;
	struct cfi_machine before;
};

/**
 * struct cfi_flow_graph - see above; it can be used for one attempt after another
 * @map: the code
 * @blocks: struct cfi_block; the first is the start
 * @places: by offset, one more than the index in @blocks
 * @queue: private
 * @trusted: the state at the start is known to be true
 * @insists: it goes on into code where many attempts have been in vain
 * @overrules: it goes on into code that has an inferred rule
 * @new_labels: private
 * @has_conflict: some block has failed, or is not sure and is lost or has an odd frame
 * @has_lost: some block is lost
 * @start_is_false: a block that is sure has failed
 * @stray: if not 0, the first settled code whose rule did not agree
 * @rejoins: it leads into the middle of settled code
 * @loops_to: the lowest offset that it jumps back to, of those from the start on
 */
struct cfi_flow_graph {
	struct cfi_codemap *map;
	GArray *blocks;
	GHashTable *places;
	GArray *queue;
	bool trusted;
	bool insists;
	bool overrules;
	bool new_labels;
	bool has_conflict;
	bool has_lost;
	bool start_is_false;
	u32 stray;
	bool rejoins;
	u32 loops_to;
};

void cfi_flow_init(struct cfi_flow_graph *flow, struct cfi_codemap *map);
void cfi_flow_release(struct cfi_flow_graph *flow);
/* False if a limit was reached. Set @flow->trusted and the two after it first. */
bool cfi_flow_explore(struct cfi_flow_graph *flow, u32 start, const struct cfi_machine *machine);
/* The attempt came to nothing. Code where that happens often is not tried again. */
void cfi_flow_abandon(struct cfi_flow_graph *flow);

static inline struct cfi_block *cfi_block(const struct cfi_flow_graph *flow, u32 index)
{
	return &g_array_index(flow->blocks, struct cfi_block, index);
}

/* evidence.c. What the shape of an attempt says of its start, where no return does. */
bool cfi_flow_starts_function(struct cfi_flow_graph *flow);
bool cfi_flow_is_thunk(struct cfi_flow_graph *flow);
bool cfi_flow_keeps_frame(struct cfi_flow_graph *flow);

#endif /* _STACKPROF_CFI_FLOW_H */
