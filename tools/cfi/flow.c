// SPDX-License-Identifier: GPL-2.0
#include "tools/cfi/flow.h"

#define MAX_BLOCKS	65536
#define MAX_VISITS	64
#define MAX_RESTARTS	4
#define MAX_PADDING	64
/* Of a function that has padding before it. */
#define LEAST_ALIGN	8
/* The same on every architecture. */
#define CLONE3		435

void cfi_flow_init(struct cfi_flow_graph *flow, struct cfi_codemap *map)
{
	*flow = (struct cfi_flow_graph){
		.map = map,
		.blocks = g_array_new(false, false, sizeof(struct cfi_block)),
		.places = g_hash_table_new(NULL, NULL),
		.queue = g_array_new(false, false, sizeof(u64)),
	};
}

void cfi_flow_release(struct cfi_flow_graph *flow)
{
	g_array_unref(flow->blocks);
	g_hash_table_unref(flow->places);
	g_array_unref(flow->queue);
}

/* A heap. With the lowest offset first, a loop is mostly stable before what follows is run. */
static void enqueue(struct cfi_flow_graph *flow, u32 index)
{
	struct cfi_block *block = cfi_block(flow, index);
	const u64 item = (u64)block->start << 32 | index;
	guint at = flow->queue->len;
	u64 *heap;

	if (block->queued)
		return;
	block->queued = true;
	heap = (u64 *)g_array_set_size(flow->queue, at + 1)->data;
	for (; at && heap[(at - 1) / 2] > item; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = item;
}

static u32 dequeue(struct cfi_flow_graph *flow)
{
	u64 *heap = (u64 *)flow->queue->data;
	const guint count = flow->queue->len - 1;
	const u64 first = heap[0], last = heap[count];
	guint at = 0, child;

	for (; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1] < heap[child];
		if (last <= heap[child])
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	g_array_set_size(flow->queue, count);
	cfi_block(flow, (u32)first)->queued = false;
	return (u32)first;
}

static u32 reach(struct cfi_flow_graph *flow, u32 offset, const struct cfi_machine *machine,
		 bool sure)
{
	u32 index = GPOINTER_TO_UINT(g_hash_table_lookup(flow->places, GUINT_TO_POINTER(offset)));
	struct cfi_block *block;

	if (index--) {
		block = cfi_block(flow, index);
		if (cfi_machine_meet(&block->before, machine) || (sure && !block->sure))
			enqueue(flow, index);
		block->sure |= sure;
		return index;
	}

	index = flow->blocks->len;
	g_array_set_size(flow->blocks, index + 1);
	block = cfi_block(flow, index);
	*block = (struct cfi_block){ .start = offset, .sure = sure, .before = *machine };
	cfi_machine_settle(&block->before);
	g_hash_table_insert(flow->places, GUINT_TO_POINTER(offset), GUINT_TO_POINTER(index + 1));
	enqueue(flow, index);
	return index;
}

static void join(struct cfi_flow_graph *flow, struct cfi_block *block, u32 offset,
		 const struct cfi_machine *machine)
{
	const struct sp_abi *abi = machine->arch->abi;
	const struct stackprof_rule at_entry = cfi_entry_rule(abi);
	const u32 marks = cfi_marks(flow->map, offset);
	const struct stackprof_rule *rule = cfi_is_unsettled(marks) ? &at_entry :
					    cfi_best_rule(flow->map, offset);
	enum cfi_verdict verdict = rule ? cfi_machine_judge(machine, rule) : CFI_UNDECIDED;
	struct stackprof_rule own;

	/* The code there counts on an sp that this path has moved. */
	if (!verdict && rule && rule->kind == STACKPROF_RULE_CFA && rule->cfa_reg == abi->sp &&
	    (rule->flags & STACKPROF_RULE_INFERRED) && cfi_machine_rule(machine, &own))
		verdict = CFI_CONTRADICTS;
	if ((marks & (CFI_DONE | CFI_HEAD)) == CFI_DONE)
		verdict = CFI_CONTRADICTS;

	block->anchored |= verdict == CFI_AGREES;
	flow->rejoins |= verdict == CFI_AGREES && marks && !(marks & CFI_ENTRY);
	if (verdict != CFI_AGREES && rule && !flow->stray)
		flow->stray = offset;
	if (verdict == CFI_CONTRADICTS) {
		block->failed = true;
		block->clash = offset;
	}
}

static bool may_enter(const struct cfi_flow_graph *flow, u32 offset)
{
	const u32 marks = cfi_marks(flow->map, offset);

	if (!(marks & CFI_ENTRY) || offset == cfi_block(flow, 0)->start)
		return flow->overrules ? marks >> CFI_MARK_BITS : cfi_is_unsettled(marks);
	return false;
}

/* This may move the blocks. */
static void follow(struct cfi_flow_graph *flow, u32 index, enum cfi_edge edge, u32 offset,
		   const struct cfi_machine *machine, bool certain)
{
	u32 next;

	if (!may_enter(flow, offset)) {
		join(flow, cfi_block(flow, index), offset, machine);
		return;
	}
	next = reach(flow, offset, machine, certain && cfi_block(flow, index)->sure);
	cfi_block(flow, index)->next[edge] = next;
	cfi_block(flow, index)->doubts_next |= !certain;
}

static void follow_jump(struct cfi_flow_graph *flow, u32 index, u32 offset,
			const struct cfi_machine *machine)
{
	const u32 marks = cfi_marks(flow->map, offset);

	/* A block may have run across it already. */
	if (marks && !(marks & CFI_LABEL)) {
		cfi_set_marks(flow->map, offset, 0, CFI_LABEL);
		flow->new_labels = true;
	}
	if (offset >= cfi_block(flow, 0)->start && offset < cfi_block(flow, index)->end)
		flow->loops_to = MIN(flow->loops_to, offset);
	follow(flow, index, CFI_EDGE_TARGET, offset, machine, true);
}

/* Where calls push, a second prologue shows in a misaligned stack. */
static void judge_call(struct cfi_block *block, const struct cfi_machine *machine)
{
	const struct sp_abi *abi = machine->arch->abi;
	s32 depth;

	block->frameless_call = cfi_machine_has_left(machine);
	if (abi->slot_reg[STACKPROF_SLOT_RA] == SP_NO_REG)
		block->odd_frame = cfi_machine_depth(machine, &depth) &&
				   (depth + abi->word) % CFI_CALL_ALIGN;
}

/*
 * Compilers leave no dead code. So what follows a call that never returns has a label, or comes
 * after padding; only the cases of a jump table and landing pads have neither.
 */
static void follow_call(struct cfi_flow_graph *flow, u32 index, const struct cfi_insn *insn,
			struct cfi_machine *machine)
{
	struct cfi_codemap *map = flow->map;
	struct cfi_block *block = cfi_block(flow, index);
	const u32 next = block->end, marks = cfi_marks(map, next);
	u32 popped, after;
	const enum cfi_fate fate = cfi_fate_of(map, insn, next - insn->size, &popped);

	if (insn->flow == CFI_FLOW_CALL && !insn->fetches_pc)
		judge_call(block, machine);
	if (fate == CFI_NEVER_RETURNS || !marks)
		return;
	after = cfi_skip_padding(map->compiler->decoder, next, next + MAX_PADDING);
	if (cfi_marks(map, after) & CFI_ENTRY)
		return;

	cfi_machine_come_back(machine, insn, popped);
	/* From a call without a frame, the next function would return as if all were well. */
	if (after == next && !(marks & (CFI_LABEL | CFI_DONE)) &&
	    (fate == CFI_RETURNS || !block->frameless_call))
		follow(flow, index, CFI_EDGE_NEXT, next, machine, fate == CFI_RETURNS);
	else if (!(marks & CFI_DONE))
		block->postponed = true;
	else if (fate == CFI_RETURNS && cfi_best_rule(map, next))
		block->anchored = cfi_machine_judge(machine, cfi_best_rule(map, next)) ==
				  CFI_AGREES;
}

static void leave(struct cfi_flow_graph *flow, struct cfi_block *block,
		  const struct cfi_insn *insn, const struct cfi_machine *machine)
{
	const bool to_caller = cfi_machine_returns_by(machine, insn->through);
	const bool is_tail_call = insn->reference == CFI_REFERS_TO_POINTER;
	const unsigned int sp = machine->arch->abi->sp;
	s32 depth;
	const bool has_depth = cfi_machine_depth(machine, &depth);

	/* Only a callee of our own can have a convention of its own. */
	if (insn->flow == CFI_FLOW_RETURN || is_tail_call || insn->through != SP_NO_REG)
		block->anchored |= to_caller && has_depth && !depth &&
				   (flow->trusted || cfi_machine_has_restored(machine));
	/* The CFI of an interpreter is right in its loop, if nowhere else. */
	if (insn->flow == CFI_FLOW_JUMP && (cfi_marks(flow->map, block->end - 1) & CFI_HAS_CFI) &&
	    !cfi_machine_has_left(machine)) {
		const struct stackprof_rule *cfi = cfi_best_rule(flow->map, block->end - 1);

		block->anchored |= cfi && cfi_machine_judge(machine, cfi) == CFI_AGREES;
	}
	if (insn->flow != CFI_FLOW_RETURN || block->anchored)
		return;
	/* Without an epilogue, it may be a jump that uses the link as any other register. */
	block->failed |= has_depth && depth &&
			 (to_caller || insn->through == SP_NO_REG ||
			  !cfi_values_equal(machine->regs[sp], block->before.regs[sp]));
	block->lost = true;
}

static void end_block(struct cfi_flow_graph *flow, u32 index, const struct cfi_insn *insn,
		      struct cfi_machine *machine)
{
	const u32 end = cfi_block(flow, index)->end;
	struct cfi_machine taken;

	if (insn->flow == CFI_FLOW_CALL || insn->flow == CFI_FLOW_SYSCALL) {
		follow_call(flow, index, insn, machine);
		return;
	}
	if (insn->flow == CFI_FLOW_JUMP && cfi_is_direct(insn)) {
		if (machine->compared == SP_NO_REG) {
			follow_jump(flow, index, cfi_target(insn, end - insn->size), machine);
		} else {
			taken = *machine;
			cfi_machine_branch(&taken, insn, true);
			cfi_machine_branch(machine, insn, false);
			follow_jump(flow, index, cfi_target(insn, end - insn->size), &taken);
		}
	} else if (insn->flow == CFI_FLOW_JUMP || insn->flow == CFI_FLOW_RETURN) {
		leave(flow, cfi_block(flow, index), insn, machine);
	}
	/* Padding that leads to no label may well end at the next function. */
	if (cfi_falls_through(insn))
		follow(flow, index, CFI_EDGE_NEXT, end, machine,
		       insn->flow != CFI_FLOW_NOP || (cfi_marks(flow->map, end) & CFI_LABEL) ||
		       cfi_skip_padding(flow->map->compiler->decoder, end, end + 1) != end);
}

static bool is_clone(const struct cfi_machine *machine, const struct cfi_insn *insn)
{
	const struct cfi_value number = machine->regs[machine->arch->syscall_reg];

	return insn->flow == CFI_FLOW_SYSCALL && number.kind == CFI_VALUE_CONSTANT &&
	       (number.number == machine->arch->clone || number.number == CLONE3);
}

static bool can_be_code(const struct cfi_flow_graph *flow, u32 offset, struct cfi_insn *insn)
{
	const struct stackprof_rule *rule;
	u32 last;

	if (!cfi_next_insn(flow->map, offset, insn))
		return false;
	last = cfi_marks(flow->map, offset + insn->size - 1);
	if (last)
		return flow->overrules || cfi_is_unsettled(last);
	/* The rule of a trampoline starts one byte early. */
	rule = cfi_rule_at(flow->map->compiler, offset + insn->size - 1);
	return rule && (rule->flags & STACKPROF_RULE_PLANTED);
}

/* Where calls leave a link, arguments are not pushed, so only a prologue does that. */
static bool lowers_sp_again(const struct cfi_machine *before, const struct cfi_machine *after)
{
	s32 old, new;

	return before->arch->abi->slot_reg[STACKPROF_SLOT_RA] != SP_NO_REG &&
	       cfi_machine_depth(before, &old) && cfi_machine_depth(after, &new) &&
	       old && new > old;
}

/* Whether the instruction at @next is in the same block as @insn. */
static bool runs_on(const struct cfi_flow_graph *flow, const struct cfi_insn *insn, u32 next)
{
	const u32 marks = cfi_marks(flow->map, next);

	if (insn->flow != CFI_FLOW_NEXT && (insn->flow != CFI_FLOW_NOP || !(next % LEAST_ALIGN)))
		return false;
	return !(marks & CFI_LABEL) &&
	       (flow->overrules ? marks >> CFI_MARK_BITS : cfi_is_unsettled(marks));
}

static void visit(struct cfi_flow_graph *flow, u32 index)
{
	struct cfi_block *block = cfi_block(flow, index);
	struct cfi_machine machine = block->before;
	struct cfi_insn insn;

	block->end = block->start;
	block->next[CFI_EDGE_NEXT] = CFI_NO_BLOCK;
	block->next[CFI_EDGE_TARGET] = CFI_NO_BLOCK;
	block->clash = 0;
	block->anchored = false;
	block->lost = false;
	block->postponed = false;
	block->frameless_call = false;
	do {
		block->failed = !can_be_code(flow, block->end, &insn);
		if (block->failed)
			return;
		cfi_run(flow->map, &machine, &insn, block->end);
		block->end += insn.size;
	} while (runs_on(flow, &insn, block->end));

	block->odd_frame = lowers_sp_again(&block->before, &machine);
	block->sure &= !block->odd_frame;
	if (is_clone(&machine, &insn))
		cfi_settle_thread(flow->map, block->end);
	end_block(flow, index, &insn, &machine);
}

static bool run(struct cfi_flow_graph *flow, u32 start, const struct cfi_machine *machine)
{
	g_array_set_size(flow->blocks, 0);
	g_array_set_size(flow->queue, 0);
	g_hash_table_remove_all(flow->places);
	flow->new_labels = false;
	flow->stray = 0;
	flow->rejoins = false;
	flow->loops_to = UINT32_MAX;

	reach(flow, start, machine, true);
	while (flow->queue->len) {
		const u32 index = dequeue(flow);
		struct cfi_block *block = cfi_block(flow, index);
		const u32 tries = cfi_marks(flow->map, block->start) & CFI_TRIES;

		if (flow->blocks->len > MAX_BLOCKS || ++block->visits > MAX_VISITS ||
		    (tries == CFI_TRIES && !flow->trusted && !flow->insists))
			return false;
		visit(flow, index);
		block = cfi_block(flow, index);
		/* Nothing will come of it. */
		if (block->failed && block->sure && !flow->trusted)
			return false;
	}
	return flow->map->budget;
}

/* Edge n * CFI_NR_EDGES + e is edge e of block n. Those to one block are chained. */
static void spread_anchors(struct cfi_flow_graph *flow)
{
	const u32 count = flow->blocks->len;
	u32 *const first = g_new(u32, (size_t)count * (CFI_NR_EDGES + 2));
	u32 *const chain = first + count, *const stack = chain + (size_t)count * CFI_NR_EDGES;
	u32 i, edge, height = 0;

	memset(first, 0xff, count * sizeof(*first));
	for (edge = 0; edge < count * CFI_NR_EDGES; edge++) {
		i = cfi_block(flow, edge / CFI_NR_EDGES)->next[edge % CFI_NR_EDGES];
		if (i != CFI_NO_BLOCK) {
			chain[edge] = first[i];
			first[i] = edge;
		}
	}
	for (i = 0; i < count; i++)
		if (cfi_block(flow, i)->anchored)
			stack[height++] = i;
	while (height) {
		for (edge = first[stack[--height]]; edge != CFI_NO_BLOCK; edge = chain[edge]) {
			struct cfi_block *block = cfi_block(flow, edge / CFI_NR_EDGES);

			if (!block->anchored)
				stack[height++] = edge / CFI_NR_EDGES;
			block->anchored = true;
		}
	}
	g_free(first);
}

/* What is certain to follow an anchored block is right too, unless some of it has failed. */
static void spread_proof(struct cfi_flow_graph *flow)
{
	u32 *const found = g_new(u32, flow->blocks->len);
	u32 i, edge, count = 0;
	bool failed = false;

	for (i = 0; i < flow->blocks->len; i++) {
		cfi_block(flow, i)->proven = cfi_block(flow, i)->anchored;
		if (cfi_block(flow, i)->proven)
			found[count++] = i;
	}
	for (i = 0; i < count; i++) {
		const struct cfi_block *block = cfi_block(flow, found[i]);

		failed |= block->failed || (!block->anchored && (block->lost || block->odd_frame));
		for (edge = block->doubts_next; edge < CFI_NR_EDGES; edge++) {
			if (block->next[edge] == CFI_NO_BLOCK ||
			    cfi_block(flow, block->next[edge])->proven)
				continue;
			cfi_block(flow, block->next[edge])->proven = true;
			found[count++] = block->next[edge];
		}
	}
	g_free(found);
	for (i = 0; i < flow->blocks->len; i++) {
		struct cfi_block *block = cfi_block(flow, i);

		block->proven = block->anchored || (block->proven && !failed) ||
				(block->sure && !flow->start_is_false);
	}
}

bool cfi_flow_explore(struct cfi_flow_graph *flow, u32 start, const struct cfi_machine *machine)
{
	unsigned int restarts = 0;
	guint i;

	do {
		if (restarts++ > MAX_RESTARTS || !run(flow, start, machine))
			return false;
	} while (flow->new_labels);

	spread_anchors(flow);
	flow->has_conflict = false;
	flow->has_lost = false;
	flow->start_is_false = false;
	for (i = 0; i < flow->blocks->len; i++) {
		const struct cfi_block *block = cfi_block(flow, i);

		flow->has_conflict |= block->failed || (!block->sure && !block->anchored &&
							(block->lost || block->odd_frame));
		flow->has_lost |= block->lost;
		flow->start_is_false |= block->failed && block->sure;
	}
	spread_proof(flow);
	return true;
}

void cfi_flow_abandon(struct cfi_flow_graph *flow)
{
	guint i;

	for (i = 0; i < flow->blocks->len; i++) {
		const u32 start = cfi_block(flow, i)->start;
		const u32 tries = cfi_marks(flow->map, start) & CFI_TRIES;

		if (cfi_block(flow, i)->visits && tries != CFI_TRIES)
			cfi_set_marks(flow->map, start, CFI_TRIES, tries + CFI_ONE_TRY);
	}
}
