// SPDX-License-Identifier: GPL-2.0
/* How HotSpot builds and drops frames on arm64. */
#include "module/runtime/hotspot/hotspot.h"

enum { X12 = 12, X22 = 22, LR = 30 };

/* In instructions: from the start of a method's entry to where it sets fp, and so on. */
#define ENTRY_LENGTH	96
#define LOOK_BACK	4
#define PROLOGUE_LENGTH	16
#define EPILOGUE_LENGTH	8

#define RET		0xd65f03c0
#define POP_RECORD	0xa8c17bfd	/* ldp x29, x30, [sp], #16 */
#define PUSH_RECORD	0xa9bf7bfd	/* stp x29, x30, [sp, #-16]! */
#define LOAD_LITERAL	0x58000048	/* ldr x8, . + 8 */
#define MIN_FIXED_FRAME	64

static bool is(u32 insn, u32 mask, u32 value)
{
	return (insn & mask) == value;
}

/* The immediate of an add or sub. */
static u32 immediate(u32 insn)
{
	return (insn >> 10 & 0xfff) << (insn & BIT(22) ? 12 : 0);
}

static bool is_add_to_sp(u32 insn)
{
	return is(insn, 0xff8003ff, 0x910003ff);
}

static bool is_sub_from_sp(u32 insn)
{
	return is(insn, 0xff8003ff, 0xd10003ff);
}

/* add x29, sp, #N, above the slots of an interpreted frame */
static bool sets_interpreter_fp(u32 insn)
{
	return is(insn, 0xffc003ff, 0x910003fd) && immediate(insn) >= MIN_FIXED_FRAME;
}

static struct sp_frame caller_by_link(struct hs_walk *hs, u64 sp, u64 fp)
{
	const struct sp_walk *walk = hs->rt->walk;

	return (struct sp_frame) { sp_live_reg(walk, LR) & walk->pc_mask, sp, fp };
}

/* After the record has been popped, sp is set from a register, and the method returns. */
static bool leave_exit(struct hs_walk *hs, const u32 *pc, struct sp_frame *frame)
{
	u64 sp = frame->sp;
	int back, i;

	for (back = 1; back <= LOOK_BACK && pc[-back] != POP_RECORD; back++)
		if (pc[-back] == RET || back == LOOK_BACK)
			return false;
	for (i = 0; i < EPILOGUE_LENGTH && pc[i] != RET; i++) {
		/* mov sp, xN; or and sp, xN, #-16 */
		if (is(pc[i], 0xfffffc1f, 0x9100001f) || is(pc[i], 0xfffffc1f, 0x927cec1f))
			sp = sp_live_reg(hs->rt->walk, pc[i] >> 5 & 31) & ~15ULL;
	}
	if (i == EPILOGUE_LENGTH)
		return false;
	*frame = caller_by_link(hs, sp, frame->fp);
	return true;
}

static enum hs_progress leave_interpreter(struct hs_walk *hs, struct sp_frame *frame,
					  u64 *sender_sp)
{
	const u64 live_sp = sp_live_reg(hs->rt->walk, hs->vm->sender_sp_reg);
	u32 *pc = (u32 *)hs->rt->scratch + LOOK_BACK;
	int i;

	sp_read(hs->rt, frame->pc - LOOK_BACK * sizeof(*pc), pc - LOOK_BACK,
		(LOOK_BACK + ENTRY_LENGTH) * sizeof(*pc));
	if (leave_exit(hs, pc, frame))
		return HS_LEFT;
	if (*pc == POP_RECORD && frame->sp == frame->fp) {
		/* All slots are below sp now, but nothing has overwritten them. */
		const u64 sp = sp_load_word(hs->rt, frame->fp + HS_SENDER_SP_SLOT);

		*frame = (struct sp_frame) { sp_load_word(hs->rt, frame->fp + sizeof(u64)) &
					     hs->rt->walk->pc_mask, sp,
					     sp_load_word(hs->rt, frame->fp) };
		return HS_LEFT;
	}

	for (i = -LOOK_BACK; i < ENTRY_LENGTH && !sets_interpreter_fp(pc[i]); i++)
		;
	if (i >= 0 && i < ENTRY_LENGTH) {
		*frame = caller_by_link(hs, live_sp, frame->fp);
		return HS_ENTERING;
	}
	if (i < 0)
		*sender_sp = live_sp;
	return HS_BUILT;
}

/* The link register is the caller's until the first call. */
static bool leave_prologue(struct hs_walk *hs, const struct hs_blob *blob, struct sp_frame *frame)
{
	const u64 count = (frame->pc - blob->entry) / sizeof(u32);
	u64 sp = frame->sp, fp = frame->fp;
	u32 code[PROLOGUE_LENGTH], i;
	bool set_fp = false;

	if (count > PROLOGUE_LENGTH || !sp_read(hs->rt, blob->entry, code, sizeof(code)))
		return false;
	for (i = 0; i < count; i++) {
		if (is_sub_from_sp(code[i]))
			sp += immediate(code[i]);
		else if (code[i] == PUSH_RECORD)
			sp += 2 * sizeof(u64);
		else if (is(code[i], 0xff8003ff, 0x910003fd))
			set_fp = true;
		/* sub sp, sp, xN, which completes a large frame */
		else if (is(code[i], 0xffe003ff, 0xcb2003ff))
			return false;
	}
	if (set_fp)
		fp = sp_load_word(hs->rt, sp - 2 * sizeof(u64));
	*frame = caller_by_link(hs, sp, fp);
	return true;
}

/* From where the frame starts to go, up to the return. In between is a test for a safepoint. */
static bool leave_epilogue(struct hs_walk *hs, struct sp_frame *frame)
{
	struct sp_frame caller = caller_by_link(hs, frame->sp, frame->fp);
	u32 code[EPILOGUE_LENGTH], i;

	if (!sp_read(hs->rt, frame->pc, code, sizeof(code)))
		return false;
	for (i = 0; i < EPILOGUE_LENGTH; i++) {
		if (code[i] == RET) {
			*frame = caller;
			return true;
		}
		if (code[i] == POP_RECORD) {
			caller.fp = sp_load_word(hs->rt, caller.sp);
			caller.pc = sp_load_word(hs->rt, caller.sp + sizeof(u64)) &
				    hs->rt->walk->pc_mask;
			caller.sp += 2 * sizeof(u64);
		} else if (is_add_to_sp(code[i])) {
			caller.sp += immediate(code[i]);
		/* ldr x8, [x28, #N]; cmp sp, x8; b.hi; cbnz x8 */
		} else if (!is(code[i], 0xffc003ff, 0xf9400388) && code[i] != 0xeb2863ff &&
			   !is(code[i], 0xff00001f, 0x54000008) &&
			   !is(code[i], 0xff00001f, 0xb5000008)) {
			break;
		}
	}
	return false;
}

static bool leave_nmethod(struct hs_walk *hs, const struct hs_blob *blob, struct sp_frame *frame)
{
	return (frame->pc < blob->complete && leave_prologue(hs, blob, frame)) ||
	       leave_epilogue(hs, frame);
}

/* A call goes by a trampoline, or puts its target in a register by three moves or by adrp. */
static u64 far_target(struct hs_walk *hs, u64 ra)
{
	u32 code[4], trampoline[4];
	s64 pages;

	if (!sp_read(hs->rt, ra - sizeof(code), code, sizeof(code)))
		return 0;
	if (is(code[3], 0xfc000000, 0x94000000)) {
		if (!sp_read(hs->rt, ra - sizeof(u32) + ((s32)(code[3] << 6) >> 4), trampoline,
			     sizeof(trampoline)) || *trampoline != LOAD_LITERAL)
			return 0;
		return trampoline[2] | (u64)trampoline[3] << 32;
	}
	if (is(code[0], 0xffe00000, 0xd2800000) && is(code[1], 0xffe00000, 0xf2a00000) &&
	    is(code[2], 0xffe00000, 0xf2c00000))
		return (code[0] >> 5 & 0xffff) | (u64)(code[1] >> 5 & 0xffff) << 16 |
		       (u64)(code[2] >> 5 & 0xffff) << 32;
	if (!is(code[1], 0x9f000000, 0x90000000) || !is(code[2], 0xffc00000, 0x91000000))
		return 0;
	pages = (s64)((s32)(code[1] << 8) >> 13) * 4 + (code[1] >> 29 & 3);
	return ((ra - 3 * sizeof(u32)) & ~0xfffULL) + pages * 4096 + immediate(code[2]);
}

const struct hs_arch sp_hotspot_arm64 = {
	.method_reg = X12,
	.bcp_reg = X22,
	.bcp_slot = -72,
	.leave_interpreter = leave_interpreter,
	.leave_nmethod = leave_nmethod,
	.far_target = far_target,
};
