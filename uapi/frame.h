/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * How a frame, and the end of a stack, are written.
 *
 * A frame is 64 bits on every architecture:
 *
 *	63      58 57                                                  0
 *	+---------+----------------------------------------------------+
 *	|  flags  |               address, sign-extended               |
 *	+---------+-+---------------------+----------------------------+
 *	|  flags  |0|      object id      |        file offset         |
 *	+---------+-+---------------------+----------------------------+
 *	             56                 32 31                         0
 *
 * The second form has STACKPROF_FRAME_OBJECT. The flags are XORed onto the
 * sign extension, so an ordinary kernel frame reads as its plain address.
 */
#ifndef _UAPI_STACKPROF_FRAME_H
#define _UAPI_STACKPROF_FRAME_H

#include <linux/types.h>

/* How a frame was found. */
enum stackprof_method {
	STACKPROF_BY_TABLE,	/* unwind tables, or the in-tree kernel unwinder */
	STACKPROF_BY_REGS,	/* the sampled pc */
	STACKPROF_BY_CHAIN,	/* frame pointer or back chain */
	STACKPROF_BY_SCAN,	/* a word on the stack that looks like a caller */
	STACKPROF_BY_LINK,	/* the link register */
	STACKPROF_BY_RUNTIME,	/* what a language runtime keeps of its stacks */
	STACKPROF_LANGUAGE,	/* not a native frame, but a language's; see runtime.h */
	STACKPROF_INTERPRETER,	/* the native frame that runs the language frames before it */
};

#define STACKPROF_FRAME_METHOD	0x07
/* The frame may be false, or a true one may be missing on its leaf side. */
#define STACKPROF_FRAME_GUESS	0x08
/* Not a return address: look it up as it is, rather than one byte earlier. */
#define STACKPROF_FRAME_EXACT	0x10
#define STACKPROF_FRAME_OBJECT	0x20

/* As the leaf of a kernel part: the CPU was running a virtual machine's code. */
#define STACKPROF_ADDRESS_GUEST	1

#define STACKPROF_FRAME_FLAGS_SHIFT	58
#define STACKPROF_OBJECT_ID_MAX		((1U << 25) - 1)

/* How the kernel part or the user part of a stack ended. */
enum stackprof_end {
	STACKPROF_END_ROOT,		/* at a real root */
	STACKPROF_END_ABSENT,		/* there is no such part: user mode, kernel thread */
	STACKPROF_END_NOUSER,		/* inside exec, or past exit_mm() */
	STACKPROF_END_DEPTH,		/* max_depth or scan_depth */
	STACKPROF_END_NO_TABLE,
	STACKPROF_END_NO_RULE,
	STACKPROF_END_NO_MAPPING,
	STACKPROF_END_UNREADABLE,
	STACKPROF_END_BAD_FRAME,
	STACKPROF_END_SPILL_LIMIT,
	STACKPROF_NR_ENDS
};

/* This and every later value is a cut. */
#define STACKPROF_END_FIRST_CUT	STACKPROF_END_DEPTH

static inline __u64 stackprof_frame(__u64 address, unsigned int flags)
{
	return address ^ ((__u64)flags << STACKPROF_FRAME_FLAGS_SHIFT);
}

static inline __u64 stackprof_frame_address(__u64 frame)
{
	const int spare = 64 - STACKPROF_FRAME_FLAGS_SHIFT;

	return (__s64)(frame << spare) >> spare;
}

static inline unsigned int stackprof_frame_flags(__u64 frame)
{
	return (frame ^ stackprof_frame_address(frame)) >> STACKPROF_FRAME_FLAGS_SHIFT;
}

static inline __u64 stackprof_guessed_frame(__u64 frame)
{
	return stackprof_frame(frame, ~stackprof_frame_flags(frame) & STACKPROF_FRAME_GUESS);
}

static inline enum stackprof_method stackprof_frame_method(__u64 frame)
{
	return (enum stackprof_method)(stackprof_frame_flags(frame) & STACKPROF_FRAME_METHOD);
}

static inline __u64 stackprof_object_frame(__u32 id, __u32 offset, unsigned int flags)
{
	return stackprof_frame((__u64)id << 32 | offset, flags | STACKPROF_FRAME_OBJECT);
}

static inline __u32 stackprof_frame_object(__u64 frame)
{
	return (frame >> 32) & STACKPROF_OBJECT_ID_MAX;
}

static inline __u32 stackprof_frame_offset(__u64 frame)
{
	return (__u32)frame;
}

#endif /* _UAPI_STACKPROF_FRAME_H */
