/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An instruction of any architecture, reduced to what matters for a frame: where control
 * goes, and how pointers move between registers and memory. Registers are DWARF numbers.
 */
#ifndef _STACKPROF_CFI_INSN_H
#define _STACKPROF_CFI_INSN_H

#include "tools/cfi/arch.h"

/* One more register, for what an instruction needs between two of its effects. */
#define CFI_TEMP	STACKPROF_NR_REGS
#define CFI_MAX_EFFECTS	4

/* Those before CFI_FLOW_JUMP go on to the next instruction, if they return. */
enum cfi_flow {
	CFI_FLOW_NEXT,
	CFI_FLOW_NOP,
	CFI_FLOW_SYSCALL,
	CFI_FLOW_CALL,
	CFI_FLOW_JUMP,
	CFI_FLOW_RETURN,
	CFI_FLOW_TRAP,
};

enum cfi_condition {
	CFI_ALWAYS,
	CFI_IF_EQUAL,
	CFI_IF_UNEQUAL,
	CFI_IF_OTHER,
};

/* What &cfi_insn.distance leads to. */
enum cfi_reference {
	CFI_REFERS_NOWHERE,
	CFI_REFERS_TO_TARGET,	/* where it jumps or calls */
	CFI_REFERS_TO_POINTER,	/* a word that holds its target, as in the GOT */
	CFI_REFERS_TO_ADDRESS,	/* an address that it puts in a register */
};

enum cfi_operation {
	CFI_ADD,	/* reg = base + offset; a base of SP_NO_REG counts as 0 */
	CFI_ADD_REG,	/* reg = base + offset * extra, where extra is a register */
	CFI_INSERT,	/* reg |= offset, if reg has no bits set from bit number extra up */
	CFI_LOAD,	/* reg and those after it, extra in all, from the words at base + offset */
	CFI_STORE,	/* the same the other way */
	CFI_OVERWRITE,	/* extra bytes at base + offset get values of no interest */
	CFI_COMPARE,	/* reg with base */
};

struct cfi_effect {
	u8 operation;
	u8 reg;
	u8 base;
	u8 extra;
	s32 offset;
};

/**
 * struct cfi_insn - one instruction
 * @size: its length
 * @flow: enum cfi_flow
 * @condition: enum cfi_condition. If that is not met, it goes on to the next one
 * @reference: enum cfi_reference
 * @through: where calls leave a link, the register that holds the target of a return or a jump
 * @fetches_pc: it calls a function that does nothing but put its return address in @clobbers
 * @nr_effects: entries in @effects
 * @distance: from its start to what it refers to. For a return, the bytes of arguments it pops
 * @clobbers: mask of the registers that are unknown after @effects
 * @writes: mask of all the registers that it changes
 * @effects: in order
 */
struct cfi_insn {
	u8 size;
	u8 flow;
	u8 condition;
	u8 reference;
	u8 through;
	bool fetches_pc;
	u8 nr_effects;
	s32 distance;
	u32 clobbers;
	u32 writes;
	struct cfi_effect effects[CFI_MAX_EFFECTS];
};

static inline bool cfi_falls_through(const struct cfi_insn *insn)
{
	return insn->condition || insn->flow < CFI_FLOW_JUMP;
}

static inline bool cfi_is_direct(const struct cfi_insn *insn)
{
	return insn->reference == CFI_REFERS_TO_TARGET;
}

/* One that is outside the file wraps to an offset that has no code. */
static inline u32 cfi_target(const struct cfi_insn *insn, u32 offset)
{
	return offset + insn->distance;
}

static inline u32 cfi_reg_bit(unsigned int reg)
{
	return reg < STACKPROF_NR_REGS ? 1U << reg : 0;
}

/**
 * struct cfi_pattern - what a port makes of an instruction, and of all that start like it
 * @insn: the instruction, without the number in its field
 * @head: any instruction that starts with this many of its bytes has this pattern
 * @field_at: where a signed, little-endian number lies in its other bytes
 * @field_size: the length of that number, or 0 if there is none
 * @field_scale: it is multiplied by this
 * @field_use: and added to the offset of this effect; for CFI_MAX_EFFECTS, to the distance
 */
struct cfi_pattern {
	struct cfi_insn insn;
	u8 head;
	u8 field_at;
	u8 field_size;
	s8 field_scale;
	u8 field_use;
};

/**
 * struct cfi_decoder_ops - a port's decoder
 * @open: returns its state
 * @close: frees that
 * @decode: describe the instruction at @code, of which 16 bytes can be read, in @pattern,
 *	which starts out empty. False if it is none
 * @skim: optional, for one that is slow. The length of the instruction at @code if it is sure
 *	not to call, to return, or to change the sp or a slot's register; else 0
 */
struct cfi_decoder_ops {
	void *(*open)(void);
	void (*close)(void *state);
	bool (*decode)(void *state, const u8 *code, struct cfi_pattern *pattern);
	u32 (*skim)(const u8 *code);
};

/* For ports. An offset that does not fit leaves the result unknown. */
void cfi_add_effect(struct cfi_insn *insn, enum cfi_operation operation, u8 reg, u8 base, u8 extra,
		    s64 offset);

struct cfi_decoder;

/* NULL for an architecture that has none. */
struct cfi_decoder *cfi_decoder_new(const struct elf_file *file, const struct cfi_arch *arch);
void cfi_decoder_free(struct cfi_decoder *decoder);

/* False if the bytes at this file offset are no instruction. */
bool cfi_decode(struct cfi_decoder *decoder, u32 offset, struct cfi_insn *insn);
/* The first offset from @offset on, or @end, that the port's skim() does not pass over. */
u32 cfi_skim(struct cfi_decoder *decoder, u32 offset, u32 end);
/* Likewise, where there is anything but what fills the room between functions. */
u32 cfi_skip_padding(struct cfi_decoder *decoder, u32 offset, u32 end);

#endif /* _STACKPROF_CFI_INSN_H */
