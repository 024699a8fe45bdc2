// SPDX-License-Identifier: GPL-2.0
/* Checked access to the mappings, stack and registers of a walk. */
#include "module/walker/step.h"

sp_noinline const struct sp_mapping *sp_learn_mapping(struct sp_walk *walk, u64 address)
{
	struct sp_mapping *slot = &walk->mappings[walk->nr_mappings % SP_WALK_MAPPINGS];
	const enum sp_lookup lookup = walk->ops->find_mapping(walk, address, slot);

	if (lookup != SP_LOOKUP_FOUND) {
		slot->size = 0;
		walk->unsure |= lookup == SP_LOOKUP_UNKNOWN;
		return NULL;
	}

	slot->bias = 0;
	if (slot->object)
		slot->bias = stackprof_object_frame(slot->object, slot->offset, 0) - slot->start;
	walk->nr_mappings++;
	return slot;
}

static bool load_from_window(const struct sp_walk *walk, u64 address, u64 *word)
{
	unsigned long loaded;

	if (walk->window.size < sizeof(loaded) ||
	    address - walk->window.start > walk->window.size - sizeof(loaded))
		return false;

	address += walk->window.bias;
	if (!sp_window_open(address, sizeof(loaded)))
		return false;
	sp_window_load(loaded, address, fault);
	sp_window_close();
	*word = loaded;
	return true;
fault:
	sp_window_close();
	return false;
}

enum stackprof_end sp_walk_read(struct sp_walk *walk, u64 address, u64 *word)
{
	const unsigned int size = walk->abi->word;
	enum stackprof_end end;
	u32 narrow = 0;

	if (address & (size - 1))
		return STACKPROF_END_BAD_FRAME;
	if (size == sizeof(long) && load_from_window(walk, address, word))
		return 0;
	if (size == sizeof(*word))
		return walk->ops->read(walk, address, word, sizeof(*word));

	end = walk->ops->read(walk, address, &narrow, sizeof(narrow));
	*word = narrow;
	return end;
}

/* Most saved registers are never needed, so they are loaded only here. */
enum stackprof_end sp_walk_reg(struct sp_walk *walk, unsigned int reg, u64 *value)
{
	enum stackprof_end end;
	unsigned int slot;

	if (!(walk->regs.valid & sp_reg_bit(reg))) {
		slot = reg == walk->abi->slot_reg[STACKPROF_SLOT_FP] ?
		       STACKPROF_SLOT_FP : STACKPROF_SLOT_AUX;
		/* A table may give a place for a slot that has no register in this ABI. */
		if (reg == SP_NO_REG || reg != walk->abi->slot_reg[slot] || !walk->saved_at[slot])
			return STACKPROF_END_NO_RULE;

		end = sp_walk_read(walk, walk->saved_at[slot], value);
		if (end)
			return end;
		sp_set_reg(walk, reg, *value);
		walk->saved_at[slot] = 0;
	}
	*value = walk->regs.r[reg];
	return 0;
}

/* Make walk->regs tell all that is known, for those who do not look at saved_at. */
void sp_walk_load_slots(struct sp_walk *walk)
{
	unsigned int slot;
	u64 value;

	for (slot = STACKPROF_SLOT_FP; slot < STACKPROF_NR_SLOTS; slot++) {
		sp_walk_reg(walk, walk->abi->slot_reg[slot], &value);
		walk->saved_at[slot] = 0;
	}
}

/* Move to the caller, whose registers are unknown but for those in slots. */
void sp_walk_enter(struct sp_walk *walk, u64 pc, u64 sp, unsigned int flags)
{
	const struct sp_abi *abi = walk->abi;

	walk->regs.valid &= sp_reg_bit(abi->slot_reg[STACKPROF_SLOT_FP]) |
			    sp_reg_bit(abi->slot_reg[STACKPROF_SLOT_AUX]);
	sp_set_reg(walk, abi->sp, sp);
	walk->regs.pc = pc & walk->pc_mask;
	walk->flags = flags;
	walk->sp_is_low = false;
}
