// SPDX-License-Identifier: GPL-2.0
/*
 * Following the instructions of a small function that has no CFI. A call might
 * not return, and what comes after it might be another function. So a rule is
 * kept only if its instruction leads to an exit that leaves the stack as it was
 * found, and one unknown instruction or unbalanced return drops them all.
 */
#include "tools/cfi/machine.h"

#define MAX_INSNS	256
#define MAX_CALL_DEPTH	3

struct node {
	u32 offset;
	bool stale;
	bool exits;
	struct cfi_machine before;
	struct cfi_insn insn;
	struct stackprof_rule rule;
};

struct flow {
	struct cfi_compiler *compiler;
	unsigned int nr_nodes;
	struct node nodes[MAX_INSNS];
};

static struct node *find_node(struct flow *flow, u64 offset)
{
	unsigned int i;

	for (i = 0; i < flow->nr_nodes; i++)
		if (flow->nodes[i].offset == offset)
			return &flow->nodes[i];
	return NULL;
}

static bool is_code(const struct elf_file *file, u64 offset)
{
	const GElf_Phdr *segment;
	u64 address;

	if (offset >= UINT32_MAX || !elf_file_address(file, offset, &address))
		return false;
	segment = elf_file_segment_at(file, address);
	return segment && (segment->p_flags & PF_X);
}

static bool reach(struct flow *flow, u64 offset, const struct cfi_machine *machine)
{
	struct node *node = find_node(flow, offset);

	if (node) {
		node->stale |= cfi_machine_meet(&node->before, machine);
		return true;
	}
	if (flow->nr_nodes == MAX_INSNS || !is_code(flow->compiler->file, offset))
		return false;
	flow->nodes[flow->nr_nodes++] = (struct node){
		.offset = offset,
		.stale = true,
		.before = *machine,
	};
	return true;
}

static bool falls_through(const struct cfi_insn *insn)
{
	return insn->conditional || insn->flow < CFI_FLOW_JUMP;
}

static bool may_not_return(const struct cfi_insn *insn)
{
	return insn->flow == CFI_FLOW_CALL || insn->flow == CFI_FLOW_SYSCALL;
}

static u64 target(const struct node *node)
{
	return node->offset + node->insn.distance;
}

static u64 next(const struct node *node)
{
	return (u64)node->offset + node->insn.size;
}

static bool visit(struct flow *flow, struct node *node)
{
	const struct cfi_insn *insn = &node->insn;
	struct cfi_machine machine = node->before;

	node->stale = false;
	node->exits = false;
	if (!cfi_step(flow->compiler, node->offset, &machine, &node->insn, &node->rule))
		return false;

	if (insn->flow == CFI_FLOW_RETURN) {
		node->exits = cfi_machine_has_left(&machine);
		if (!node->exits)
			return false;
	} else if (insn->flow == CFI_FLOW_JUMP) {
		if (!insn->direct || cfi_rule_at(flow->compiler, target(node)))
			node->exits = cfi_machine_has_left(&machine);
		else if (!reach(flow, target(node), &machine))
			return false;
	}

	if (!falls_through(insn) || cfi_rule_at(flow->compiler, next(node)))
		return true;
	return reach(flow, next(node), &machine) || may_not_return(insn);
}

static bool explore(struct flow *flow, u32 offset)
{
	struct cfi_machine machine;
	bool again = true;
	unsigned int i;

	cfi_machine_enter(&machine, flow->compiler->arch->abi);
	if (!reach(flow, offset, &machine))
		return false;

	while (again) {
		again = false;
		for (i = 0; i < flow->nr_nodes; i++) {
			if (!flow->nodes[i].stale)
				continue;
			if (!visit(flow, &flow->nodes[i]))
				return false;
			again = true;
		}
	}
	return true;
}

static bool exits_from(struct flow *flow, u64 offset)
{
	const struct node *node = find_node(flow, offset);

	return node && node->exits;
}

static void spread_exits(struct flow *flow)
{
	bool again = true;
	unsigned int i;

	while (again) {
		again = false;
		for (i = flow->nr_nodes; i--;) {
			struct node *node = &flow->nodes[i];

			if (node->exits)
				continue;
			if (falls_through(&node->insn))
				node->exits = exits_from(flow, next(node));
			if (node->insn.flow == CFI_FLOW_JUMP && node->insn.direct)
				node->exits |= exits_from(flow, target(node));
			again |= node->exits;
		}
	}
}

static void note_callee(GArray *callees, const struct node *node)
{
	u64 callee = target(node);

	if (node->insn.flow == CFI_FLOW_CALL && node->insn.direct)
		g_array_append_val(callees, callee);
}

static void trace_one(struct cfi_compiler *compiler, u64 offset, GArray *callees)
{
	g_autofree struct flow *flow = NULL;
	unsigned int i;

	if (offset >= UINT32_MAX || cfi_rule_at(compiler, offset))
		return;
	flow = g_new(struct flow, 1);
	flow->compiler = compiler;
	flow->nr_nodes = 0;
	if (!explore(flow, offset))
		return;

	spread_exits(flow);
	for (i = 0; i < flow->nr_nodes; i++) {
		const struct node *node = &flow->nodes[i];

		if (!node->exits || node->rule.kind == STACKPROF_RULE_NONE)
			continue;
		cfi_add(compiler, node->offset, next(node), &node->rule);
		note_callee(callees, node);
	}
}

/* Consumes @functions, a list of offsets. */
static void trace_all(struct cfi_compiler *compiler, GArray *functions)
{
	unsigned int depth;
	guint i;

	for (depth = 0; depth < MAX_CALL_DEPTH; depth++) {
		GArray *callees = g_array_new(false, false, sizeof(u64));

		for (i = 0; i < functions->len; i++)
			trace_one(compiler, g_array_index(functions, u64, i), callees);
		g_array_unref(functions);
		functions = callees;
	}
	g_array_unref(functions);
}

void cfi_infer_function(struct cfi_compiler *compiler, u32 offset)
{
	GArray *functions = g_array_new(false, false, sizeof(u64));
	u64 first = offset;

	trace_all(compiler, g_array_append_val(functions, first));
}

static bool is_callee(const GArray *callees, u64 offset)
{
	guint i;

	for (i = 0; i < callees->len; i++)
		if (g_array_index(callees, u64, i) == offset)
			return true;
	return false;
}

/*
 * A root has no return to check it by. It is taken to run in a straight line, and
 * to go on after a call only if that line ends in a jump or a trap, with no
 * padding and none of its callees on the way.
 */
void cfi_infer_root(struct cfi_compiler *compiler, u32 offset)
{
	GArray *callees = g_array_new(false, false, sizeof(u64));
	struct node node = { .offset = offset };
	bool doubtful = false;
	u64 sure = offset;
	unsigned int i;

	cfi_machine_enter(&node.before, compiler->arch->abi);
	for (i = 0; i < MAX_INSNS && is_code(compiler->file, node.offset); i++) {
		if (cfi_rule_at(compiler, node.offset) || is_callee(callees, node.offset) ||
		    !cfi_step(compiler, node.offset, &node.before, &node.insn, &node.rule) ||
		    node.insn.flow == CFI_FLOW_RETURN ||
		    (node.insn.flow == CFI_FLOW_NOP && doubtful))
			break;

		note_callee(callees, &node);
		if (!doubtful || !falls_through(&node.insn))
			sure = next(&node);
		if (!falls_through(&node.insn))
			break;
		doubtful |= may_not_return(&node.insn);
		node.offset = next(&node);
	}

	cfi_add(compiler, offset, sure, &cfi_root);
	trace_all(compiler, callees);
}
