// SPDX-License-Identifier: GPL-2.0
#include "tools/model/view.h"

const char *const view_names[] = {
	[VIEW_MIXED] = "mixed", [VIEW_RUNTIME] = "runtime", [VIEW_NATIVE] = "native", NULL
};

/* An interpreter's frame that is a guess stays, so that its mark does. */
bool frame_is_shown(const struct frame *frame, enum view view)
{
	if (view == VIEW_ALL)
		return true;
	if (view == VIEW_MIXED)
		return (frame->flags & (STACKPROF_FRAME_METHOD | STACKPROF_FRAME_GUESS)) !=
		       STACKPROF_INTERPRETER;
	return (view == VIEW_RUNTIME) == (frame_language(frame) != LANGUAGE_NONE);
}

const struct stack *stack_view(const struct stack *stack, enum view view, struct arena *arena)
{
	const struct named_part *user = &stack->user;
	const struct frame **frames;
	struct stack *copy;
	u32 count = 0;

	for (u32 i = 0; i < user->nr_frames; i++)
		count += frame_is_shown(user->frames[i], view);
	if (view == VIEW_RUNTIME ? !count : count == user->nr_frames)
		return stack;

	copy = arena_copy(arena, stack, sizeof(*stack));
	frames = arena_alloc(arena, count * sizeof(struct frame *));
	copy->user = (struct named_part){ frames, count, user->end };
	for (u32 i = 0; i < user->nr_frames; i++)
		if (frame_is_shown(user->frames[i], view))
			*frames++ = user->frames[i];
	if (view == VIEW_RUNTIME) {
		copy->kernel.nr_frames = 0;
		/* A cut there is still what the verdict goes by. */
		if (!part_is_cut(&copy->kernel))
			copy->kernel.end = STACKPROF_END_ABSENT;
	}
	return copy;
}
