/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to the V8 walker. All of V8's frames are chained by fp:
 *
 *	fp + 8	 return address
 *	fp	 caller's frame
 *	fp - 8	 a context; or, as a small integer, the type of a frame that runs no JavaScript
 *	fp - 16	 JSFunction
 *	fp - 32	 BytecodeArray, unless the code is optimised
 *	fp - 40	 offset in that, if it is interpreted
 *
 * A pointer to an object has its lowest bit set, and a small integer lies in the upper half of
 * its word. The collector moves objects, so they are read only in the interrupt.
 */
#ifndef _STACKPROF_V8_H
#define _STACKPROF_V8_H

#include "module/runtime/walker.h"

#define V8_NO_TYPE	0xffff
#define V8_ARRAY_LENGTH	8
#define V8_ARRAY_DATA	16

struct v8_walk {
	struct sp_runtimes *rt;
	const struct stackprof_v8 *v8;
};

/* @offset is from the start of the object, which a weak reference may point at too. */
static inline u64 v8_field(struct v8_walk *js, u64 object, u64 offset)
{
	return sp_load_word(js->rt, (object & ~3ULL) + offset);
}

static inline s32 v8_integer(u64 word)
{
	return word >> 32;
}

static inline u64 v8_element(struct v8_walk *js, u64 array, u32 index)
{
	return v8_field(js, array, V8_ARRAY_DATA + (u64)index * sizeof(u64));
}

/* object.c */
struct sp_bytes v8_bytes_of(struct v8_walk *js, u64 array);
/* Seven bits in each byte, the lowest first. */
u64 v8_next_number(struct v8_walk *js, struct sp_bytes *bytes);
u16 v8_type(struct v8_walk *js, u64 object);
/* The SharedFunctionInfo of a JSFunction; 0 if it is none. */
u64 v8_shared_of(struct v8_walk *js, u64 function);
bool v8_has_script(struct v8_walk *js, u64 shared);
/* The language frame, or 0. A position in bytecode needs @bytecode. */
u64 v8_function_frame(struct v8_walk *js, u64 shared, u64 bytecode, u32 position);

/**
 * struct v8_code - generated code
 * @object: its Code
 * @start: its first instruction
 * @size: of its instructions
 * @kind: its CodeKind
 * @owner: for baseline code, its BytecodeArray; for optimised code, its SharedFunctionInfo
 */
struct v8_code {
	u64 object;
	u64 start;
	u32 size;
	u8 kind;
	u64 owner;
};

/* code.c */
bool v8_find_code(struct v8_walk *js, u64 pc, struct v8_code *code);
/* The language frame, or 0, at @frame in the code of @shared. */
u64 v8_code_frame(struct v8_walk *js, const struct v8_code *code, u64 shared,
		  const struct sp_frame *frame);

/*
 * translation.c. Fills in @frames for a return address in Maglev's code, the innermost first.
 * Returns how many; 0 if the call cannot deoptimise, or on failure.
 */
u32 v8_translated_frames(struct v8_walk *js, const struct v8_code *code, u64 ra, u64 *frames);

/* edge.c. If interrupted code is sure to have no frame, turns @frame into its caller's. */
bool v8_leave_edge(struct v8_walk *js, const struct v8_code *code, struct sp_frame *frame);

#endif /* _STACKPROF_V8_H */
