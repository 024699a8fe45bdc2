/* SPDX-License-Identifier: GPL-2.0 */
/* A stack has a language's frames and the native ones that run them. A report shows a choice. */
#ifndef _STACKPROF_VIEW_H
#define _STACKPROF_VIEW_H

#include "tools/base/arena.h"
#include "tools/model/named.h"

enum view {
	VIEW_MIXED,	/* a language's frames stand in for those of its interpreter */
	VIEW_RUNTIME,	/* only a language's frames, of a stack that has any */
	VIEW_NATIVE,
	VIEW_ALL,	/* every frame; this one has no name */
};

/* For --frames, ending with NULL. */
extern const char *const view_names[];

static inline enum language frame_language(const struct frame *frame)
{
	return frame->location.binary->language;
}

/* What a compiler inlined is a call like any other to a language, so it is always shown. */
static inline u32 frame_nr_inlined(const struct frame *frame, bool inlined)
{
	return inlined || frame_language(frame) ? frame->location.nr_inlined : 0;
}

/* Whether @view has @frame, in a stack that has a language's frames. */
bool frame_is_shown(const struct frame *frame, enum view view);

/* @stack itself, or a copy in @arena that has fewer frames, and the same id and verdict. */
const struct stack *stack_view(const struct stack *stack, enum view view, struct arena *arena);

#endif /* _STACKPROF_VIEW_H */
