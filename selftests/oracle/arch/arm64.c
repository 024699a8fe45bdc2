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

/* Each step clears the monitor, so an exclusive store would fail for ever. musl has no others. */
bool arch_emulate(struct tracee *tracee)
{
	u64 r[PC + 2];
	struct iovec all = { r, sizeof(r) }, local, remote;
	u64 now = 0, value;
	u32 insn = 0;

	tracee_read(tracee, tracee->regs.pc, &insn, sizeof(insn));
	if ((insn & 0x3fa07c00) != 0x08007c00)	/* ldxr, stxr and their ordered forms */
		return false;
	remote = (struct iovec){ (void *)tracee->regs.r[insn >> 5 & 31], 1U << (insn >> 30) };
	tracee_read(tracee, (u64)remote.iov_base, &now, remote.iov_len);
	if (insn & BIT(22))
		tracee->reserved = now;
	if ((insn & BIT(22)) || now != tracee->reserved ||
	    ptrace(PTRACE_GETREGSET, tracee->tid, NT_PRSTATUS, &all))
		return false;

	value = (insn & 31) == 31 ? 0 : r[insn & 31];
	local = (struct iovec){ &value, remote.iov_len };
	r[(insn >> 16 & 31) % 31] = 0;
	r[PC] += sizeof(insn);
	return process_vm_writev(tracee->tid, &local, 1, &remote, 1, 0) > 0 &&
	       !ptrace(PTRACE_SETREGSET, tracee->tid, NT_PRSTATUS, &all);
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
