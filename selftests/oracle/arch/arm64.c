// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "selftests/oracle/tracee.h"

#define LR	30
#define PC	32

bool arch_read_regs(struct tracee *tracee)
{
	/* x0 to x30, sp, pc and pstate */
	u64 r[PC + 2];
	struct iovec vector = { r, sizeof(r) };

	if (ptrace(PTRACE_GETREGSET, tracee->tid, NT_PRSTATUS, &vector))
		return false;

	tracee->abi = &sp_abi_arm64;
	tracee->pc_mask = BIT_ULL(48) - 1;
	tracee->regs = (struct stackprof_regs){ .pc = r[PC], .valid = ~0U };
	memcpy(tracee->regs.r, r, sizeof(tracee->regs.r));
	return true;
}

enum insn_kind arch_insn_kind(const struct tracee *tracee)
{
	u32 insn = 0;

	tracee_read(tracee, tracee->regs.pc, &insn, sizeof(insn));
	if (insn >> 26 == 0x25 || insn >> 16 == 0xd63f)
		return INSN_CALL;
	if (insn >> 16 == 0xd65f)
		return INSN_RETURN;
	if (insn >> 16 == 0xd61f)
		return INSN_INDIRECT_JUMP;
	return insn == 0xd4000001 ? INSN_SYSCALL : INSN_OTHER;
}

u64 arch_return_address(const struct tracee *tracee, u64 *sp)
{
	*sp = tracee_sp(tracee);
	return tracee->regs.r[LR];
}
