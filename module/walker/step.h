/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to the user walker and its hooks. A step turns walk->regs and walk->flags
 * into the caller's and returns 0, or returns how the walk ends and changes neither.
 */
#ifndef _STACKPROF_WALKER_STEP_H
#define _STACKPROF_WALKER_STEP_H

#include "module/walker/overlay.h"
#include "module/walker/walk.h"

static inline u32 sp_reg_bit(unsigned int reg)
{
	return reg < STACKPROF_NR_REGS ? 1U << reg : 0;
}

static inline void sp_set_reg(struct sp_walk *walk, unsigned int reg, u64 value)
{
	walk->regs.r[reg] = value;
	walk->regs.valid |= 1U << reg;
}

static inline u64 sp_stack_pointer(const struct sp_walk *walk)
{
	return walk->regs.r[walk->abi->sp];
}

static inline bool sp_contains(const struct sp_mapping *mapping, u64 address)
{
	return address - mapping->start < mapping->size;
}

static inline u32 sp_file_offset(const struct sp_mapping *mapping, u64 address)
{
	return address - mapping->start + mapping->offset;
}

/* Whether a runtime's walker, and not the table, is to step out of the code at @address. */
static inline bool sp_is_claimed(const struct sp_mapping *mapping, u64 address)
{
	return unlikely(mapping->layout) &&
	       sp_extent_has(&mapping->layout->claimed, sp_file_offset(mapping, address));
}

static inline unsigned int sp_known_mappings(const struct sp_walk *walk)
{
	return walk->nr_mappings < SP_WALK_MAPPINGS ? walk->nr_mappings : SP_WALK_MAPPINGS;
}

/*
 * Assembly may keep its CFA in any register across calls to its own helpers. A
 * leaf without a frame has saved nothing, so such a register is still in place.
 */
static inline u32 sp_untouched_regs(const struct sp_walk *walk, u64 callers_sp)
{
	const u8 link = walk->abi->slot_reg[STACKPROF_SLOT_RA];

	if (!(walk->flags & STACKPROF_FRAME_EXACT) ||
	    callers_sp - sp_stack_pointer(walk) > (link == SP_NO_REG ? walk->abi->word : 0))
		return 0;
	return walk->regs.valid & ~sp_reg_bit(link);
}

/* state.c */
const struct sp_mapping *sp_learn_mapping(struct sp_walk *walk, u64 address);
enum stackprof_end sp_walk_read(struct sp_walk *walk, u64 address, u64 *word);
enum stackprof_end sp_walk_reg(struct sp_walk *walk, unsigned int reg, u64 *value);
void sp_walk_load_slots(struct sp_walk *walk);
void sp_walk_enter(struct sp_walk *walk, u64 pc, u64 sp, unsigned int flags);

/* A mapping is valid until the next lookup. */
static inline const struct sp_mapping *sp_walk_mapping(struct sp_walk *walk, u64 address)
{
	const struct sp_mapping *mapping = walk->mappings;

	for (; mapping != walk->mappings + sp_known_mappings(walk); mapping++)
		if (sp_contains(mapping, address))
			return mapping;
	return sp_learn_mapping(walk, address);
}

/* table.c. Without a table, the rule has kind STACKPROF_RULE_NONE. */
extern const struct stackprof_rule sp_no_rule;
const struct stackprof_rule *sp_rule_at(const struct sp_mapping *mapping, u64 address);

/* rule.c. STACKPROF_END_NO_RULE means that more registers, or DWARF, might do. */
enum stackprof_end sp_rule_cfa(struct sp_walk *walk, const struct stackprof_rule *rule, u64 *cfa);
enum stackprof_end sp_step_by_rule(struct sp_walk *walk, const struct stackprof_rule *rule);
int sp_step_by_dwarf(struct sp_walk *walk, const struct sp_mapping *mapping, u64 address);

/* fallback.c */
enum stackprof_end sp_step_by_chain(struct sp_walk *walk, const struct stackprof_rule *rule);
enum stackprof_end sp_step_by_scan(struct sp_walk *walk);
void sp_mark_above_scan(struct sp_walk *walk);
bool sp_is_end_of_chain(struct sp_walk *walk);

/* fast.c. sp_steps_by_cache() writes frames too, and says if it reached the root. */
bool sp_steps_by_cache(struct sp_walk *walk);

#endif /* _STACKPROF_WALKER_STEP_H */
