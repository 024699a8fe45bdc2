/* SPDX-License-Identifier: GPL-2.0 */
/* Which source line a sample is put down to. */
#ifndef _STACKPROF_LINES_H
#define _STACKPROF_LINES_H

#include "tools/model/view.h"

/* @level is for frame_source(). Without a @frame, there is no such line. */
struct place {
	const struct frame *frame;
	u32 level;
};

/* Whether it is a program, and not a library, the kernel or generated code. */
bool binary_is_program(const struct binary *binary);

/*
 * Of @count functions, each inlined into the one before, the innermost that has a line and is
 * not from the compiler's or the system's headers. Else the first.
 */
u32 innermost_own_source(const struct source_frame *sources, u32 count);

/*
 * The innermost line of a language, with @languages. Else that of the leaf. If the leaf has none
 * and is in the kernel or a library, the line of the program that led there.
 * With @blames, the line of the caller that blame.h chooses stands in for that of the leaf.
 */
struct place stack_hot_line(const struct stack *stack, bool languages, bool blames);

#endif /* _STACKPROF_LINES_H */
