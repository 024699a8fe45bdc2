// SPDX-License-Identifier: GPL-2.0
#include "module/walker/step.h"

bool sp_overlay_open(struct sp_overlay *overlay, struct stackprof_overlay *record)
{
	u64 nr_frames = 0;
	u32 i;

	if (record->record.size < sizeof(*record) ||
	    record->record.size - sizeof(*record) <
	    (u64)record->nr_groups * sizeof(*overlay->groups) +
	    (u64)record->nr_frames * sizeof(u64))
		return false;

	*overlay = (struct sp_overlay) { *record, (struct stackprof_group *)(record + 1) };
	overlay->frames = (u64 *)(overlay->groups + record->nr_groups);
	for (i = 0; i < record->nr_groups; i++) {
		nr_frames += overlay->groups[i].nr_frames;
		overlay->next += overlay->next == i && overlay->groups[i].host;
	}
	return nr_frames == record->nr_frames && record->end < STACKPROF_NR_ENDS;
}

void sp_overlay_note_step(struct sp_walk *walk, u64 from_sp)
{
	struct sp_overlay *overlay = walk->overlay;
	const u64 anchor = sp_overlay_anchor(overlay);

	if (anchor && from_sp <= anchor && anchor < sp_stack_pointer(walk))
		overlay->groups[overlay->next++].host = overlay->base + walk->nr_frames;
}

static bool is_in_object(const struct sp_overlay *overlay, u64 frame)
{
	return (stackprof_frame_flags(frame) & STACKPROF_FRAME_OBJECT) &&
	       stackprof_frame_method(frame) < STACKPROF_LANGUAGE &&
	       stackprof_frame_object(frame) == overlay->head.object;
}

static bool is_in_loop(const struct sp_overlay *overlay, u64 frame)
{
	const u32 offset = stackprof_frame_offset(frame) -
			   !(stackprof_frame_flags(frame) & STACKPROF_FRAME_EXACT);

	return (sp_extent_has(&overlay->head.loop[0], offset) ||
		sp_extent_has(&overlay->head.loop[1], offset)) && is_in_object(overlay, frame);
}

/*
 * Groups without anchors pair off with the calls of the loop. One of those may be only just
 * starting or ending, and has no frame then. Returns the native frames to pass over for
 * that, and sets @sure if the counts leave no doubt.
 */
static u32 frames_to_skip(const struct sp_overlay *overlay, const u64 *frames, u32 nr_frames,
			  bool *sure)
{
	u32 i, nr_calls = 0, first = 0;

	for (i = nr_frames; i--;) {
		if (is_in_loop(overlay, frames[i])) {
			nr_calls++;
			first = i;
		}
	}
	*sure = nr_calls - overlay->head.nr_groups <= 1;
	return nr_calls == overlay->head.nr_groups + 1 ? first + 1 : 0;
}

/* Returns how many groups have a host, each further from the leaf than the one before. */
static u32 find_hosts(struct sp_overlay *overlay, const u64 *frames, u32 nr_frames, u32 after)
{
	struct stackprof_group *group = overlay->groups;
	u32 i;

	for (i = 0; i < overlay->head.nr_groups; i++, group++) {
		if (!group->anchor) {
			for (group->host = after + 1; group->host <= nr_frames; group->host++)
				if (is_in_loop(overlay, frames[group->host - 1]))
					break;
		}
		if (group->host <= after || group->host > nr_frames ||
		    !is_in_object(overlay, frames[group->host - 1]))
			break;
		after = group->host;
	}
	return i;
}

/* Puts @count frames just before the index @to, but none from @max_frames on. */
static u32 put_before(u64 *frames, u32 to, const u64 *from, u32 count, u32 max_frames)
{
	u32 i = count;

	to -= count;
	if (to + count > max_frames)
		i = to < max_frames ? max_frames - to : 0;
	if (i)
		memmove(frames + to, from, i * sizeof(*frames));
	return to;
}

u32 sp_overlay_merge(struct sp_overlay *overlay, u64 *frames, u32 nr_frames, u32 max_frames,
		     u8 *end)
{
	const u32 nr_groups = overlay->head.nr_groups;
	u32 i, nr_hosted, total, to, skip = 0, left = 0, unhosted;
	bool sure = true;

	if (nr_groups && !overlay->groups->anchor && !overlay->head.end && !*end)
		skip = frames_to_skip(overlay, frames, nr_frames, &sure);
	nr_hosted = find_hosts(overlay, frames, nr_frames, skip);
	for (i = 0; i < nr_hosted; i++)
		left += overlay->groups[i].nr_frames;
	if (!sure && left)
		overlay->frames[0] = stackprof_guessed_frame(overlay->frames[0]);

	/* Frames that have no host are true callers all the same, but something lies between. */
	unhosted = *end == STACKPROF_END_DEPTH ? 0 : overlay->head.nr_frames - left;
	if (unhosted)
		overlay->frames[left] = stackprof_guessed_frame(overlay->frames[left]);
	if (overlay->head.end) {
		if (nr_hosted && nr_hosted == nr_groups)
			nr_frames = overlay->groups[nr_hosted - 1].host;
		*end = overlay->head.end;
	}

	total = nr_frames + left + unhosted;
	to = put_before(frames, total, overlay->frames + left, unhosted, max_frames);
	while (nr_hosted--) {
		const struct stackprof_group *group = &overlay->groups[nr_hosted];
		u64 *host = frames + group->host - 1;

		*host = stackprof_frame(*host,
					stackprof_frame_method(*host) ^ STACKPROF_INTERPRETER);
		to = put_before(frames, to, host, nr_frames - group->host + 1, max_frames);
		nr_frames = group->host - 1;
		left -= group->nr_frames;
		to = put_before(frames, to, overlay->frames + left, group->nr_frames, max_frames);
	}
	if (total <= max_frames)
		return total;
	*end = STACKPROF_END_DEPTH;
	return max_frames;
}
