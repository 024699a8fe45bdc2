// SPDX-License-Identifier: GPL-2.0
/* How HotSpot builds and drops frames on x86-64. It has few ways, so they are matched as bytes. */
#include "module/runtime/hotspot/hotspot.h"

enum { RAX = 0, RBX = 3, RDI = 5, R11 = 11, R13 = 13 };

/* From the start of a method's entry to where it builds its frame, and through its exit. */
#define ENTRY_BYTES	256
#define EXIT_BYTES	48
#define PROLOGUE_BYTES	64
#define EPILOGUE_BYTES	32
#define MAX_LOCALS_BYTES (1024 * 1024)

#define FIND(code, length, text)	sp_find_bytes(code, length, text, sizeof(text) - 1)
#define IS_AT(code, text)		(!memcmp(code, text, sizeof(text) - 1))

/* push rax; push rbp; mov rbp, rsp */
#define BUILD_FRAME	"\x50\x55\x48\x8b\xec"

#define LEAVE		0xc9

/* leave; pop RA; mov rsp, SP; and soon jmp RA. */
static const struct method_exit {
	const char *code;
	u8 pop_bytes;
	u8 ra;
	u8 sp;
} exits[] = {
	{ "\xc9\x41\x5d\x48\x8b\xe3", 2, R13, RBX },
	{ "\xc9\x5f\x49\x8b\xe3", 1, RDI, R11 },
};

/* @code ends a little after the pc, which is EXIT_BYTES into it. */
static bool leave_exit(struct hs_walk *hs, const u8 *code, struct sp_frame *frame)
{
	const struct sp_walk *walk = hs->rt->walk;
	const struct method_exit *exit;
	int at, size;

	for (exit = exits; exit != exits + ARRAY_SIZE(exits); exit++) {
		size = strlen(exit->code);
		at = sp_find_bytes(code, EXIT_BYTES + size - 1, exit->code, size);
		if (at < 0)
			continue;
		/* Past the jump, the stack pointer is that of other code. */
		if (at + size <= EXIT_BYTES && frame->sp != sp_live_reg(walk, exit->sp))
			continue;
		frame->pc = at + exit->pop_bytes < EXIT_BYTES ? sp_live_reg(walk, exit->ra) :
								sp_load_word(hs->rt, frame->sp);
		frame->sp = sp_live_reg(walk, exit->sp);
		frame->exact = false;
		return true;
	}
	return false;
}

/* An entry pops its return address into rax while it makes room for the locals. */
static enum hs_progress leave_interpreter(struct hs_walk *hs, struct sp_frame *frame,
					  u64 *sender_sp)
{
	struct sp_runtimes *rt = hs->rt;
	const u64 r13 = sp_live_reg(rt->walk, R13);
	/* During an entry, r13 is the caller's sp. */
	const bool may_enter = r13 - frame->sp < MAX_LOCALS_BYTES;
	const u64 far_from_exits = sp_mix(rt->process + 2, frame->pc);
	u8 *code = (u8 *)rt->scratch;
	u64 ra;
	int at;

	if (!may_enter && sp_recall(rt, far_from_exits))
		return HS_BUILT;
	if (sp_read(rt, frame->pc - EXIT_BYTES, code, EXIT_BYTES + ENTRY_BYTES) &&
	    !memchr(code, LEAVE, EXIT_BYTES))
		sp_remember(rt, far_from_exits, rt->next_serial);
	else if (leave_exit(hs, code, frame))
		return HS_LEFT;

	at = may_enter ? FIND(code + EXIT_BYTES - 2, ENTRY_BYTES, BUILD_FRAME) : -1;
	if (at < 0) {
		if (frame->sp == frame->fp)
			*sender_sp = r13;
		return HS_BUILT;
	}
	ra = sp_load_word(rt, frame->sp);
	*frame = (struct sp_frame) { hs_is_return(hs, ra) ? ra : sp_live_reg(rt->walk, RAX), r13,
				     frame->fp };
	return HS_ENTERING;
}

static u32 number_at(const u8 *code)
{
	return code[0] | code[1] << 8 | code[2] << 16 | (u32)code[3] << 24;
}

/* The length of an instruction of a prologue, whose effect on sp is added to @depth; or 0. */
static unsigned int prologue_step(const u8 *code, u32 *depth)
{
	/* push rbp */
	if (*code == 0x55) {
		*depth += sizeof(u64);
		return 1;
	}
	/* sub rsp, N */
	if (IS_AT(code, "\x48\x83\xec") || IS_AT(code, "\x48\x81\xec")) {
		*depth += code[1] == 0x83 ? code[3] : number_at(code + 3);
		return code[1] == 0x83 ? 4 : 7;
	}
	/* A store that probes the stack. */
	if (IS_AT(code, "\x89\x84\x24"))
		return 7;
	return 0;
}

/* Until the frame has its size, and just after, fp is the caller's. */
static bool leave_prologue(struct hs_walk *hs, const struct hs_blob *blob, struct sp_frame *frame)
{
	const u64 into = frame->pc - blob->entry;
	u8 code[PROLOGUE_BYTES + 8];
	unsigned int at = 0, length;
	bool saved_fp = false;
	u32 depth = 0;

	if (into > PROLOGUE_BYTES || !sp_read(hs->rt, blob->entry, code, sizeof(code)))
		return false;
	for (; at < into; at += length) {
		length = prologue_step(code + at, &depth);
		/* mov rbp, rsp, with PreserveFramePointer */
		if (!length && IS_AT(code + at, "\x48\x8b\xec")) {
			length = 3;
			saved_fp = true;
		}
		if (!length)
			return false;
	}
	frame->sp += depth;
	*frame = (struct sp_frame) { sp_load_word(hs->rt, frame->sp), frame->sp + sizeof(u64),
				     saved_fp ? sp_load_word(hs->rt, frame->sp - sizeof(u64)) :
						frame->fp };
	return true;
}

/* After the frame has gone: a test for a safepoint or an exception, and the return. */
static bool leave_epilogue(struct hs_walk *hs, struct sp_frame *frame)
{
	u8 code[EPILOGUE_BYTES + 8];
	const u8 *at = code;
	bool pops_fp;

	if (!sp_read(hs->rt, frame->pc, code, sizeof(code)))
		return false;
	pops_fp = *at == 0x5d;
	at += pops_fp;
	/* cmp rsp, [r15 + N]; or cmp [r15 + N], 0 */
	if (IS_AT(at, "\x49\x3b\x67"))
		at += 4;
	else if (IS_AT(at, "\x49\x3b\xa7"))
		at += 7;
	else if (IS_AT(at, "\x49\x83\x7f") || IS_AT(at, "\x49\x81\x7f"))
		at += at[1] == 0x83 ? 5 : 8;
	/* ja, or jne */
	if (IS_AT(at, "\x0f\x87") || IS_AT(at, "\x0f\x85"))
		at += 6;
	if (*at != 0xc3)
		return false;

	if (pops_fp) {
		frame->fp = sp_load_word(hs->rt, frame->sp);
		frame->sp += sizeof(u64);
	}
	*frame = (struct sp_frame) { sp_load_word(hs->rt, frame->sp), frame->sp + sizeof(u64),
				     frame->fp };
	return true;
}

static bool leave_nmethod(struct hs_walk *hs, const struct hs_blob *blob, struct sp_frame *frame)
{
	return (frame->pc < blob->complete && leave_prologue(hs, blob, frame)) ||
	       leave_epilogue(hs, frame);
}

/* mov r10, N; call r10 */
static u64 far_target(struct hs_walk *hs, u64 ra)
{
	u8 code[13];

	if (!sp_read(hs->rt, ra - sizeof(code), code, sizeof(code)) || !IS_AT(code, "\x49\xba") ||
	    !IS_AT(code + 10, "\x41\xff\xd2"))
		return 0;
	return number_at(code + 2) | (u64)number_at(code + 6) << 32;
}

const struct hs_arch sp_hotspot_x86_64 = {
	.method_reg = RBX,
	.bcp_reg = R13,
	.bcp_slot = -64,
	.leave_interpreter = leave_interpreter,
	.leave_nmethod = leave_nmethod,
	.far_target = far_target,
};
