/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to the CPython walker. CPython keeps a list of frames for each thread:
 *
 *	_PyRuntime -> interpreter -> thread state -> frame -> frame -> ...
 *	                                               |
 *	                                               +-> code: name, file, lines
 *
 * The thread is the one that was interrupted, so the list holds still, though it may have been
 * caught halfway through a change.
 *
 * Objects are freed and made again at the same addresses, so a code object is known by its
 * address together with a hash of its text. That is the cookie of its &struct sp_known, whose
 * extra has the sizes of the name and, above that, of the file, if both are short and ASCII.
 */
#ifndef _STACKPROF_CPYTHON_H
#define _STACKPROF_CPYTHON_H

#include "module/runtime/walker.h"

enum { PY_NEAR_FRAMES, PY_NEAR_CODE, PY_NEAR_NAMES, PY_NEAR_FILES };

/* From 3.14, the low bits of a frame's pointer to its code say how that is counted. */
#define PY_REFERENCE_TAGS	3
/* A frame of this owner marks an entry to the interpreter, and later owners run no code. */
#define PY_OWNED_BY_INTERPRETER	3

/* Of the frames in the overlay, @nr_grouped are in a group so far. */
struct py_walk {
	struct sp_runtimes *rt;
	const struct stackprof_cpython *py;
	u64 code_type;
	u32 nr_frames;
	u32 nr_grouped;
};

static __always_inline u64 py_key(const struct sp_runtimes *rt, u64 code)
{
	return sp_mix(rt->process, code);
}

/* The cookie so far, before the text of the name. */
static __always_inline u64 py_mix_code(u64 file_hash, u64 lines, u32 first_line)
{
	return sp_mix(file_hash + first_line, lines);
}

/* code.c. Adds the frame at @frame, whose fields are @code and @instruction. */
bool py_add_frame(struct py_walk *walk, u64 frame, u64 code, u64 instruction);

/* fast.c. Adds frames whose code is known, from @frame on, up to @last. Returns the next. */
u64 py_add_known_frames(struct py_walk *walk, u64 frame, u64 last);

#endif /* _STACKPROF_CPYTHON_H */
