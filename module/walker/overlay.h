/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An interpreter keeps its frames in a list of its own, off the native stack. They are
 * collected in an overlay, in a group for each native call of the interpreter. The native
 * walk then finds the frame that hosts each group, and at the end the two are merged.
 *
 * So a tool can finish a spilled walk, and still place frames that only the module could read.
 */
#ifndef _STACKPROF_WALKER_OVERLAY_H
#define _STACKPROF_WALKER_OVERLAY_H

#include "module/walker/walk.h"

/**
 * struct sp_overlay - see above
 * @head: the counts, and how the list ended
 * @groups: leaf first
 * @frames: of all groups, leaf first
 * @next: the first group that has no host yet
 * @base: frames of the user part that come before those of this walk
 */
struct sp_overlay {
	struct stackprof_overlay head;
	struct stackprof_group *groups;
	u64 *frames;
	u32 next;
	u32 base;
};

static inline bool sp_extent_has(const struct stackprof_extent *extent, u32 offset)
{
	return offset - extent->offset < extent->size;
}

/* Makes @overlay refer to @record, whose hosts it can change. False if that makes no sense. */
bool sp_overlay_open(struct sp_overlay *overlay, struct stackprof_overlay *record);

/* The stack address that the walk must not pass unawares, or 0. */
static inline u64 sp_overlay_anchor(const struct sp_overlay *overlay)
{
	return overlay->next < overlay->head.nr_groups ? overlay->groups[overlay->next].anchor : 0;
}

/* The walk has come from @from_sp, and only its last step can have passed the anchor. */
void sp_overlay_note_step(struct sp_walk *walk, u64 from_sp);

/*
 * Merges @overlay into a user part of @nr_frames, which has room for @max_frames and ended
 * as @end says. Returns the new count, and may change @end.
 */
u32 sp_overlay_merge(struct sp_overlay *overlay, u64 *frames, u32 nr_frames, u32 max_frames,
		     u8 *end);

#endif /* _STACKPROF_WALKER_OVERLAY_H */
