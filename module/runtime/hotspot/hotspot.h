/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to the HotSpot walker. All that HotSpot generates lies in blobs in its code cache:
 * the interpreter, stubs, and an nmethod for each compiled method.
 *
 *	interpreted frame		compiled frame, or a stub's
 *	fp + 8	 return address		sp + size - 8	return address
 *	fp + 0	 caller's frame		sp + size - 16	caller's frame
 *	fp - 8	 caller's sp		...
 *	fp - 24	 Method			sp
 *	fp - 64	 bytecode pointer; fp - 72 on arm64
 */
#ifndef _STACKPROF_HOTSPOT_H
#define _STACKPROF_HOTSPOT_H

#include "module/runtime/walker.h"

#define HS_SENDER_SP_SLOT	(-8)
#define HS_METHOD_SLOT		(-24)
#define HS_RECORD_BYTES		16
/* All those slots lie within this much below fp. */
#define HS_SLOT_BYTES		128

enum { HS_NEAR_STACK, HS_NEAR_METADATA, HS_NEAR_CODE, HS_NEAR_CLASSES, HS_NEAR_SYMBOLS };

/**
 * struct hs_blob - a piece of generated code
 * @start: of its header
 * @end: of all of it
 * @code: its first instruction
 * @frame_size: in bytes; 0 if it has no frame, or none of a fixed size
 * @complete: where that frame has been built
 * @is_nmethod: if so, it also has the rest
 * @method: its Method
 * @id: of its compilation
 * @entry: where its prologue starts
 * @stubs: where its own code ends
 */
struct hs_blob {
	u64 start;
	u64 end;
	u64 code;
	u32 frame_size;
	u64 complete;
	bool is_nmethod;
	u64 method;
	u32 id;
	u64 entry;
	u64 stubs;
};

/* One run of Java frames. @low and @size are the code cache's, which is under 2 GiB. */
struct hs_walk {
	struct sp_runtimes *rt;
	const struct stackprof_hotspot *vm;
	const struct hs_arch *arch;
	u64 low;
	u64 size;
	u64 interpreter;
	u64 interpreter_size;
	u64 call_stub_return;
	bool bounds_are_known;
};

/* How far an interrupted interpreter has come with the frame of its method. */
enum hs_progress {
	HS_BUILT,	/* fp points at it, though its slots may not all be filled */
	HS_ENTERING,	/* not yet; the Method is in its register */
	HS_LEFT,	/* it is gone */
};

/**
 * struct hs_arch - the instructions that HotSpot generates for one architecture
 * @method_reg: holds the Method on entry to the interpreter
 * @bcp_reg: holds the bytecode pointer
 * @bcp_slot: where a frame saves that
 * @leave_interpreter: for interrupted code. Unless HS_BUILT, turns @frame into the caller's.
 *	Sets @sender_sp if that is not in its slot yet
 * @leave_nmethod: likewise, if it is in its prologue or epilogue. Else returns false
 * @far_target: of the call through a register that returns to @ra; 0 if it is not a constant
 */
struct hs_arch {
	u8 method_reg;
	u8 bcp_reg;
	s8 bcp_slot;
	enum hs_progress (*leave_interpreter)(struct hs_walk *hs, struct sp_frame *frame,
					      u64 *sender_sp);
	bool (*leave_nmethod)(struct hs_walk *hs, const struct hs_blob *blob,
			      struct sp_frame *frame);
	u64 (*far_target)(struct hs_walk *hs, u64 ra);
};

extern const struct hs_arch sp_hotspot_x86_64, sp_hotspot_arm64;

static inline bool hs_in_code_cache(const struct hs_walk *hs, u64 pc)
{
	return pc - hs->low < hs->size;
}

static inline bool hs_in_interpreter(const struct hs_walk *hs, u64 pc)
{
	return pc - hs->interpreter < hs->interpreter_size;
}

/*
 * A pc in an nmethod is known with the &sp_known.address of its block, its compilation's id as
 * the cookie, and the size of its frame as the extra.
 */
static __always_inline u64 hs_pc_key(const struct sp_runtimes *rt, u64 pc)
{
	return sp_mix(~rt->process, pc);
}

/* A class that was unloaded can be followed by another at all the same addresses. */
static __always_inline u64 hs_method_key(const struct sp_runtimes *rt, u64 constant, u16 name,
					 u64 class_name)
{
	return sp_mix(sp_mix(rt->process + name, constant), class_name);
}

/* A method's cookie, from the first word of its class's name: a count, and then a random hash. */
static __always_inline u64 hs_stamp(u64 word)
{
	return word >> 16;
}

/* fast.c. Steps over frames that have made calls, for as long as their code is known. */
void hs_step_known(struct hs_walk *hs, struct sp_frame *frame);

/* blob.c */
bool hs_find_blob(struct hs_walk *hs, u64 pc, struct hs_blob *blob);
/* Whether @ra can be where Java code returns to. */
bool hs_is_return(struct hs_walk *hs, u64 ra);
/* Where the call that returns to @ra goes, if the instructions say; else 0. */
u64 hs_call_target(struct hs_walk *hs, u64 ra);
/* For a frame that returns to its nmethod's handler of deoptimisation, the true @pc. */
u64 hs_original_pc(struct hs_walk *hs, const struct hs_blob *blob, u64 pc, u64 sp);
/* Whether its name starts with these four characters. */
bool hs_is_named(struct hs_walk *hs, const struct hs_blob *blob, const char *prefix);
/* The language frame of a stub, or 0. */
u64 hs_stub_frame(struct hs_walk *hs, const struct hs_blob *blob);

/* A method that the tool knows by @serial. */
struct hs_method {
	u32 serial;
	u64 bytecode;
	u32 size;
};

/* method.c */
bool hs_find_method(struct hs_walk *hs, u64 address, struct hs_method *method);
/* The language frame at @pc in an nmethod, or 0. With no @pc, that of its own method. */
u64 hs_nmethod_frame(struct hs_walk *hs, const struct hs_blob *blob, u64 pc, bool exact);

#endif /* _STACKPROF_HOTSPOT_H */
