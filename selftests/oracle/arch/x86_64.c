// SPDX-License-Identifier: GPL-2.0
#include <sys/ptrace.h>
#include <sys/user.h>

#include "selftests/oracle/tracee.h"

#define CS_32BIT	0x23

bool arch_read_regs(struct tracee *tracee)
{
	struct user_regs_struct r;
	unsigned int i;

	if (ptrace(PTRACE_GETREGS, tracee->tid, NULL, &r))
		return false;

	tracee->pc_mask = ~0ULL;
	if (r.cs != CS_32BIT) {
		tracee->abi = &sp_abi_x86_64;
		tracee->regs = (struct stackprof_regs){ .pc = r.rip, .valid = 0xffff, .r = {
			r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
			r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15,
		} };
		return true;
	}

	tracee->abi = &sp_abi_i386;
	tracee->regs = (struct stackprof_regs){ .pc = r.rip, .valid = 0xff, .r = {
		r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi,
	} };
	for (i = 0; i < STACKPROF_NR_REGS; i++)
		tracee->regs.r[i] = (u32)tracee->regs.r[i];
	return true;
}

bool arch_emulate(struct tracee *tracee)
{
	return false;
}

static bool is_prefix(const struct tracee *tracee, u8 byte)
{
	return (byte && strchr("\x2e\x3e\x64\x65\x66\x67\xf2\xf3", byte)) ||
	       (tracee->abi->word == 8 && (byte & 0xf0) == 0x40);
}

enum insn_kind arch_insn_kind(const struct tracee *tracee)
{
	u8 bytes[16] = {};
	const u8 *code = bytes;

	/* The mapping may end first. */
	if (!tracee_read(tracee, tracee->regs.pc, bytes, sizeof(bytes) - 1))
		tracee_read(tracee, tracee->regs.pc, bytes, -tracee->regs.pc % sizeof(bytes));
	while (code < bytes + sizeof(bytes) - 5 && is_prefix(tracee, *code))
		code++;

	switch (*code) {
	case 0xe8:
		/* A call to the next instruction only fetches the pc. */
		return memcmp(code + 1, "\0\0\0", 4) ? INSN_CALL : INSN_OTHER;
	case 0xc2 ... 0xc3:
		return INSN_RETURN;
	case 0xff:
		if ((code[1] >> 3 & 7) == 2)
			return INSN_CALL;
		return (code[1] >> 3 & 7) == 4 ? INSN_INDIRECT_JUMP : INSN_OTHER;
	case 0x0f:
		return code[1] == 0x05 || code[1] == 0x34 ? INSN_SYSCALL : INSN_OTHER;
	case 0xcd:
		return INSN_SYSCALL;
	default:
		return INSN_OTHER;
	}
}

u64 arch_return_address(const struct tracee *tracee, u64 *sp)
{
	u64 address = 0;

	*sp = tracee_sp(tracee) + tracee->abi->word;
	tracee_read(tracee, tracee_sp(tracee), &address, tracee->abi->word);
	return address;
}
