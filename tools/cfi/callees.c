// SPDX-License-Identifier: GPL-2.0
/*
 * What a call does: whether it returns, and which registers it leaves alone. This needs no state,
 * so it serves for callees with or without CFI.
 */
#include "tools/cfi/codemap.h"

#define MAX_DEPTH	16
#define MAX_STEPS	1024
#define MAX_PATHS	64
#define MAX_PADDING	64
#define FATE_BITS	2

/**
 * struct search - for a return, from the start of one function
 * @paths: where it has gone or has yet to go on from
 * @unsure: for each, that it lies past a call that might not return
 * @taken: for each, that it has been followed
 * @nr_paths: entries in those three
 * @may_leave: some path could not be followed to its end
 */
struct search {
	u32 paths[MAX_PATHS];
	bool unsure[MAX_PATHS];
	bool taken[MAX_PATHS];
	unsigned int nr_paths;
	bool may_leave;
};

static enum cfi_fate fate_of_function(struct cfi_codemap *map, u32 offset, unsigned int depth,
				      u32 *popped);

static void add_path(struct search *search, u32 offset, bool unsure)
{
	unsigned int i;

	for (i = 0; i < search->nr_paths; i++)
		if (search->paths[i] == offset)
			return;
	if (i == MAX_PATHS) {
		search->may_leave = true;
		return;
	}
	search->paths[i] = offset;
	search->unsure[i] = unsure;
	search->nr_paths++;
}

/* The latest of those that are sure, else the latest of the others; negative if none is left. */
static int take_path(struct search *search)
{
	int i, best = -1;

	for (i = (int)search->nr_paths - 1; i >= 0; i--)
		if (!search->taken[i] && (best < 0 || (search->unsure[best] && !search->unsure[i])))
			best = i;
	if (best >= 0)
		search->taken[best] = true;
	return best;
}

static void pass_call(struct cfi_codemap *map, struct search *search, const struct cfi_insn *insn,
		      u32 offset, bool unsure, unsigned int depth)
{
	const u32 next = offset + insn->size;
	enum cfi_fate fate = CFI_MAY_RETURN;
	u32 popped, after;

	if (cfi_is_direct(insn))
		fate = fate_of_function(map, cfi_target(insn, offset), depth + 1, &popped);
	after = cfi_skip_padding(map->compiler->decoder, next, next + MAX_PADDING);
	if (fate != CFI_NEVER_RETURNS && !(cfi_marks(map, after) & CFI_ENTRY))
		add_path(search, next, unsure || fate != CFI_RETURNS || after != next);
}

static enum cfi_fate search_function(struct cfi_codemap *map, u32 offset, unsigned int depth,
				     u32 *popped)
{
	unsigned int steps = 0;
	struct search search = {};
	struct cfi_insn insn;
	int path;

	add_path(&search, offset, false);
	while ((path = take_path(&search)) >= 0) {
		const bool unsure = search.unsure[path];

		offset = search.paths[path];
		for (;; offset += insn.size) {
			if (++steps > MAX_STEPS || !cfi_next_insn(map, offset, &insn))
				return CFI_MAY_RETURN;
			if (insn.flow == CFI_FLOW_RETURN) {
				*popped = (u16)insn.distance;
				return unsure ? CFI_MAY_RETURN : CFI_RETURNS;
			}
			if (insn.flow == CFI_FLOW_CALL)
				pass_call(map, &search, &insn, offset, unsure, depth);
			else if (insn.flow == CFI_FLOW_JUMP && cfi_is_direct(&insn))
				add_path(&search, cfi_target(&insn, offset), unsure);
			else
				search.may_leave |= insn.flow == CFI_FLOW_JUMP;
			if (insn.flow == CFI_FLOW_CALL || !cfi_falls_through(&insn))
				break;
		}
	}
	return search.may_leave ? CFI_MAY_RETURN : CFI_NEVER_RETURNS;
}

static enum cfi_fate fate_of_function(struct cfi_codemap *map, u32 offset, unsigned int depth,
				      u32 *popped)
{
	void *const key = GUINT_TO_POINTER(offset);
	enum cfi_fate fate;
	void *known;

	*popped = 0;
	if (g_hash_table_lookup_extended(map->callees, key, NULL, &known)) {
		*popped = GPOINTER_TO_UINT(known) >> FATE_BITS;
		return GPOINTER_TO_UINT(known) & (BIT(FATE_BITS) - 1);
	}
	if (depth > MAX_DEPTH || offset >= map->compiler->file->size ||
	    g_hash_table_size(map->callees) == CFI_MAX_LISTED)
		return CFI_MAY_RETURN;

	/* This is the answer for a recursive call meanwhile. */
	g_hash_table_insert(map->callees, key, GUINT_TO_POINTER(CFI_MAY_RETURN));
	fate = search_function(map, offset, depth, popped);
	g_hash_table_insert(map->callees, key, GUINT_TO_POINTER(*popped << FATE_BITS | fate));
	return fate;
}

enum cfi_fate cfi_fate_of(struct cfi_codemap *map, const struct cfi_insn *insn, u32 offset,
			  u32 *popped)
{
	*popped = 0;
	if (insn->flow == CFI_FLOW_SYSCALL)
		return CFI_RETURNS;
	return cfi_is_direct(insn) ? fate_of_function(map, cfi_target(insn, offset), 0, popped) :
	       CFI_MAY_RETURN;
}

/* All of them, unless it is a leaf that can be followed to each of its returns. */
static u32 writes_of(struct cfi_codemap *map, u32 offset)
{
	struct search search = {};
	unsigned int steps = 0;
	struct cfi_insn insn;
	u32 writes = 0;
	int path;

	add_path(&search, offset, false);
	while ((path = take_path(&search)) >= 0) {
		offset = search.paths[path];
		do {
			if (++steps > MAX_STEPS || !cfi_next_insn(map, offset, &insn) ||
			    insn.flow == CFI_FLOW_CALL || insn.flow == CFI_FLOW_SYSCALL ||
			    (insn.flow == CFI_FLOW_JUMP && !cfi_is_direct(&insn)))
				return UINT32_MAX;
			if (insn.flow == CFI_FLOW_JUMP)
				add_path(&search, cfi_target(&insn, offset), false);
			writes |= insn.writes;
			offset += insn.size;
		} while (cfi_falls_through(&insn));
	}
	return search.may_leave ? UINT32_MAX : writes;
}

/* Assembly may keep its only copy of the sp in a scratch register while it calls a helper. */
void cfi_run_call(struct cfi_codemap *map, struct cfi_machine *machine,
		  const struct cfi_insn *insn, u32 offset)
{
	const struct sp_abi *abi = machine->arch->abi;
	struct stackprof_rule rule;
	struct cfi_value copy;

	if (machine->regs[abi->sp].kind == CFI_VALUE_FRAME || !cfi_is_direct(insn) ||
	    !cfi_machine_rule(machine, &rule) || (machine->arch->preserved & BIT(rule.cfa_reg)) ||
	    rule.cfa_reg == abi->sp) {
		cfi_machine_run(machine, insn);
		return;
	}
	copy = machine->regs[rule.cfa_reg];
	cfi_machine_run(machine, insn);
	if (!(writes_of(map, cfi_target(insn, offset)) & BIT(rule.cfa_reg)))
		machine->regs[rule.cfa_reg] = copy;
}
