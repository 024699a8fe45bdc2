// SPDX-License-Identifier: GPL-2.0
/* One step of a user walk, by a table's rule or by the DWARF behind it. */
#include "module/walker/step.h"

/* A caller that far below its callee is on another stack, which may happen a few times. */
#define STACK_SWITCH_DISTANCE	4096
#define MAX_STACK_SWITCHES	8

/* A value of the caller's: in memory if @at is set. */
struct recovered {
	u64 at;
	u64 value;
	bool known;
};

static u64 wrap(const struct sp_walk *walk, u64 address)
{
	return walk->abi->word == sizeof(u32) ? (u32)address : address;
}

static bool makes_progress(struct sp_walk *walk, u64 from, u64 to)
{
	if (to & (walk->abi->word - 1))
		return false;
	if (to > from)
		return true;
	/* Only interrupted code can be without a frame. */
	if (to == from)
		return walk->flags & STACKPROF_FRAME_EXACT;
	return from - to >= STACK_SWITCH_DISTANCE && walk->nr_switches++ < MAX_STACK_SWITCHES;
}

enum stackprof_end sp_rule_cfa(struct sp_walk *walk, const struct stackprof_rule *rule, u64 *cfa)
{
	const struct sp_abi *abi = walk->abi;
	unsigned int reg = rule->cfa_reg;
	s64 offset = rule->cfa_offset;
	enum stackprof_end end;

	if (rule->kind != STACKPROF_RULE_CFA && rule->kind != STACKPROF_RULE_CFA_DEREF)
		return STACKPROF_END_NO_RULE;

	/* After a chain step, the frame record is the only thing known to be in this frame. */
	if (walk->sp_is_low && reg == abi->sp) {
		if (rule->kind != STACKPROF_RULE_CFA ||
		    rule->where[STACKPROF_SLOT_FP] != STACKPROF_WHERE_CFA)
			return STACKPROF_END_NO_RULE;
		reg = abi->chain.reg;
		offset = abi->chain.next - (s64)rule->saved[STACKPROF_SLOT_FP];
	}

	end = sp_walk_reg(walk, reg, cfa);
	if (end)
		return end;
	*cfa = wrap(walk, *cfa + offset);
	if (rule->kind == STACKPROF_RULE_CFA)
		return 0;

	end = sp_walk_read(walk, *cfa, cfa);
	*cfa = wrap(walk, *cfa + rule->cfa_addend);
	return end;
}

static struct recovered recover(struct sp_walk *walk, const struct stackprof_rule *rule,
				unsigned int slot, u64 cfa)
{
	const u8 *slot_reg = walk->abi->slot_reg;
	struct recovered found = {};
	u64 fp;

	switch (rule->where[slot]) {
	case STACKPROF_WHERE_SAME:
		found.at = walk->saved_at[slot];
		found.known = walk->regs.valid & sp_reg_bit(slot_reg[slot]);
		if (found.known)
			found.value = walk->regs.r[slot_reg[slot]];
		break;
	case STACKPROF_WHERE_CFA:
		found.at = wrap(walk, cfa + rule->saved[slot]);
		break;
	case STACKPROF_WHERE_FP:
		if (!sp_walk_reg(walk, slot_reg[STACKPROF_SLOT_FP], &fp))
			found.at = wrap(walk, fp + rule->saved[slot]);
		break;
	case STACKPROF_WHERE_REG:
		found.known = !sp_walk_reg(walk, rule->saved[slot], &found.value);
		break;
	}
	return found;
}

static void restore(struct sp_walk *walk, unsigned int slot, const struct recovered *found)
{
	unsigned int reg = walk->abi->slot_reg[slot];

	if (reg == SP_NO_REG)
		return;
	walk->saved_at[slot] = found->at;
	if (found->known)
		sp_set_reg(walk, reg, found->value);
	else
		walk->regs.valid &= ~sp_reg_bit(reg);
}

static enum stackprof_end step_over_signal(struct sp_walk *walk, const struct stackprof_rule *rule)
{
	const struct sp_abi *abi = walk->abi;
	u64 block = sp_stack_pointer(walk) + rule->cfa_offset;
	struct stackprof_regs regs = {};
	enum stackprof_end end;
	unsigned int i;
	u64 word;

	if (walk->sp_is_low || !abi->nr_signal_regs)
		return STACKPROF_END_NO_RULE;

	for (i = 0; i < abi->nr_signal_regs; i++) {
		unsigned int reg = abi->signal_regs[i];

		if (reg == SP_NO_REG && i != abi->signal_pc)
			continue;
		end = sp_walk_read(walk, block + (u64)i * abi->word, &word);
		if (end)
			return end;
		if (i == abi->signal_pc) {
			regs.pc = word;
		} else {
			regs.r[reg] = word;
			regs.valid |= sp_reg_bit(reg);
		}
	}
	if (!makes_progress(walk, sp_stack_pointer(walk), regs.r[abi->sp]))
		return STACKPROF_END_BAD_FRAME;

	walk->regs = regs;
	walk->saved_at[STACKPROF_SLOT_FP] = 0;
	walk->saved_at[STACKPROF_SLOT_AUX] = 0;
	walk->flags = STACKPROF_BY_TABLE | STACKPROF_FRAME_EXACT;
	return 0;
}

enum stackprof_end sp_step_by_rule(struct sp_walk *walk, const struct stackprof_rule *rule)
{
	unsigned int flags = STACKPROF_BY_TABLE;
	struct recovered ra, fp, aux;
	enum stackprof_end end;
	u64 cfa, sp;
	u32 kept;

	if (rule->kind == STACKPROF_RULE_SIGNAL)
		return step_over_signal(walk, rule);

	end = sp_rule_cfa(walk, rule, &cfa);
	if (end)
		return end;

	ra = recover(walk, rule, STACKPROF_SLOT_RA, cfa);
	if (!ra.at && !ra.known)
		return STACKPROF_END_NO_RULE;
	sp = cfa - walk->abi->cfa_above_sp;
	if (!makes_progress(walk, sp_stack_pointer(walk), sp))
		return STACKPROF_END_BAD_FRAME;
	if (ra.at) {
		end = sp_walk_read(walk, ra.at, &ra.value);
		if (end)
			return end;
	}

	fp = recover(walk, rule, STACKPROF_SLOT_FP, cfa);
	aux = recover(walk, rule, STACKPROF_SLOT_AUX, cfa);
	restore(walk, STACKPROF_SLOT_FP, &fp);
	restore(walk, STACKPROF_SLOT_AUX, &aux);

	if (rule->where[STACKPROF_SLOT_RA] == STACKPROF_WHERE_SAME)
		flags = STACKPROF_BY_LINK;
	if (walk->sp_is_low)
		flags = STACKPROF_BY_CHAIN | STACKPROF_FRAME_GUESS;
	kept = sp_untouched_regs(walk, sp);
	sp_walk_enter(walk, ra.value, sp, flags);
	walk->regs.valid |= kept;
	return 0;
}

/* Negative if there is no DWARF to go by. */
int sp_step_by_dwarf(struct sp_walk *walk, const struct sp_mapping *mapping, u64 address)
{
	u64 sp = sp_stack_pointer(walk);
	int end;

	if (!walk->ops->evaluate || walk->sp_is_low)
		return -1;

	sp_walk_load_slots(walk);
	end = walk->ops->evaluate(walk, mapping, sp_file_offset(mapping, address));
	if (end)
		return end;
	if (!makes_progress(walk, sp, sp_stack_pointer(walk)))
		return STACKPROF_END_BAD_FRAME;

	walk->regs.pc &= walk->pc_mask;
	walk->flags = STACKPROF_BY_TABLE;
	return 0;
}
