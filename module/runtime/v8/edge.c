// SPDX-License-Identifier: GPL-2.0
/* The edges of V8's functions, where fp is still, or is again, the caller's. */
#include "module/runtime/v8/v8.h"

/* A function checks that it is still valid before its prologue, and drops its arguments after. */
#define BYTES_BEFORE	24
#define BYTES_AFTER	72

#define ARM64_PUSH_RECORD	0xa9bf7bfd	/* stp x29, x30, [sp, #-16]! */
#define ARM64_POP_RECORD	0xa8c17bfd	/* ldp x29, x30, [sp], #16 */
#define ARM64_RET		0xd65f03c0

/* push rbp; mov rbp, rsp */
static bool is_x86_prologue(const u8 *code)
{
	return !memcmp(code, "\x55\x48\x89\xe5", 4) || !memcmp(code, "\x55\x48\x8b\xec", 4);
}

/* Bytes on the stack below the return address; negative if there may be a frame. */
static int pushed_on_x86(const u8 *pc, unsigned int ahead, bool is_function)
{
	unsigned int i;

	if (*pc == 0xc3 || *pc == 0xc2)
		return 0;
	if (is_x86_prologue(pc - 1))
		return sizeof(u64);
	for (i = 0; i <= ahead; i++)
		if (is_x86_prologue(pc + i))
			return 0;
	/* mov rsp, rbp; pop rbp; and a comparison and a branch before the return */
	for (i = 4; is_function && i <= 10; i++)
		if (!memcmp(pc - i, "\x48\x8b\xe5\x5d", 4))
			return memchr(pc - i + 4, 0xc2, i - 4) ? -1 : 0;
	return -1;
}

static int pushed_on_arm64(const u32 *pc, unsigned int ahead)
{
	unsigned int i;

	if (*pc == ARM64_RET)
		return 0;
	if (pc[-1] == ARM64_PUSH_RECORD)
		return 2 * sizeof(u64);
	for (i = 0; i <= ahead / sizeof(*pc); i++)
		if (pc[i] == ARM64_PUSH_RECORD)
			return 0;
	/* Until the return, or a jump through a register. */
	for (i = 1; i <= BYTES_BEFORE / sizeof(*pc) && (pc[-(int)i] & 0xff000000) != 0xd6000000;
	     i++)
		if (pc[-(int)i] == ARM64_POP_RECORD)
			return 0;
	return -1;
}

bool v8_leave_edge(struct v8_walk *js, const struct v8_code *code, struct sp_frame *frame)
{
	const u64 into = code ? frame->pc - code->start : BYTES_AFTER;
	const unsigned int ahead = into < BYTES_AFTER - 8 ? BYTES_AFTER - 8 - into : 0;
	struct sp_runtimes *rt = js->rt;
	const struct sp_walk *walk = rt->walk;
	u8 *pc = (u8 *)rt->scratch + BYTES_BEFORE;
	int pushed;

	if (!sp_read(rt, frame->pc - BYTES_BEFORE, rt->scratch, BYTES_BEFORE + BYTES_AFTER)) {
		rt->missed = false;
		return false;
	}
	pushed = sp_has_link_reg(walk) ? pushed_on_arm64((u32 *)pc, ahead) :
					 pushed_on_x86(pc, ahead, code);
	if (pushed < 0)
		return false;

	frame->sp += pushed;
	frame->exact = false;
	if (sp_has_link_reg(walk)) {
		frame->pc = sp_live_reg(walk,
					walk->abi->slot_reg[STACKPROF_SLOT_RA]) & walk->pc_mask;
	} else {
		frame->pc = sp_load_word(rt, frame->sp);
		frame->sp += sizeof(u64);
	}
	return true;
}
