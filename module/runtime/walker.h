/* SPDX-License-Identifier: GPL-2.0 */
/* What the walker of one runtime provides, and what it has to work with. */
#ifndef _STACKPROF_RUNTIME_WALKER_H
#define _STACKPROF_RUNTIME_WALKER_H

#include "module/runtime/define.h"
#include "module/runtime/memory.h"
#include "module/walker/step.h"

/**
 * struct sp_runtime - a walker. Each is called with the layout and bias of @rt set
 * @check: optional. Whether the layout holds nothing that would make a walk unsafe
 * @collect: for an interpreter: fill the overlay, and return how its list ended
 * @step: for the others: as &sp_walk_hooks.step
 * @generates_code: @step is offered anonymous code too
 */
struct sp_runtime {
	bool (*check)(const struct stackprof_layout *layout);
	enum stackprof_end (*collect)(struct sp_runtimes *rt);
	enum sp_claim (*step)(struct sp_runtimes *rt, const struct sp_mapping *mapping,
			      enum stackprof_end *end);
	bool generates_code;
};

extern const struct sp_runtime sp_cpython, sp_hotspot, sp_v8, sp_go;

/* A frame on the stack. It is @exact unless @pc is a return address. */
struct sp_frame {
	u64 pc;
	u64 sp;
	u64 fp;
	bool exact;
};

/* The frame that the walk has come to. */
struct sp_frame sp_current_frame(struct sp_walk *walk);

/* Has the walk go on at @frame, of which nothing else is known. */
void sp_leave_runtime(struct sp_walk *walk, const struct sp_frame *frame);

/* A register of interrupted code, by its DWARF number; 0 if it is not known. */
static inline u64 sp_live_reg(const struct sp_walk *walk, unsigned int reg)
{
	return walk->regs.valid & sp_reg_bit(reg) ? walk->regs.r[reg] : 0;
}

static inline bool sp_has_link_reg(const struct sp_walk *walk)
{
	return walk->abi->slot_reg[STACKPROF_SLOT_RA] != SP_NO_REG;
}

/* Adds a frame to the walk. False if it has no room. */
static inline bool sp_add_frame(struct sp_walk *walk, u64 frame)
{
	if (unlikely(walk->nr_frames == walk->max_frames))
		return false;
	walk->frames[walk->nr_frames++] = frame;
	return true;
}

/* Marks the frame at @index, if the walk has got that far. */
static inline void sp_mark_as_guess(struct sp_walk *walk, u32 index)
{
	if (index < walk->nr_frames)
		walk->frames[index] = stackprof_guessed_frame(walk->frames[index]);
}

/* The position for an offset in bytecode. */
static inline u32 sp_position(u64 offset)
{
	return likely(offset < STACKPROF_POSITION_IN_SOURCE - 1) ? offset + 1 : 0;
}

/* Whether the instruction before @ra is a call; sets @target, to 0 unless that is a direct one. */
bool sp_follows_call(struct sp_runtimes *rt, u64 ra, u64 *target);

/* Why the walker cannot go on. */
enum stackprof_end sp_failure(const struct sp_runtimes *rt);

#endif /* _STACKPROF_RUNTIME_WALKER_H */
