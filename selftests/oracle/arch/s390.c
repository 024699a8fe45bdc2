// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "selftests/oracle/tracee.h"

#define LINK	14
#define NR_GPRS	16

bool arch_read_regs(struct tracee *tracee)
{
	static const u8 fpr_numbers[] = { 0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15 };
	/* The PSW comes before the registers, and the control word before the others. */
	u64 general[2 + NR_GPRS], floating[1 + ARRAY_SIZE(fpr_numbers)];
	struct iovec vectors[] = { { general, sizeof(general) }, { floating, sizeof(floating) } };
	size_t i;

	if (ptrace(PTRACE_GETREGSET, tracee->tid, NT_PRSTATUS, &vectors[0]) ||
	    ptrace(PTRACE_GETREGSET, tracee->tid, NT_FPREGSET, &vectors[1]))
		return false;

	tracee->abi = &sp_abi_s390x;
	tracee->pc_mask = ~0ULL;
	tracee->regs = (struct stackprof_regs){ .pc = general[1], .valid = ~0U };
	for (i = 0; i < NR_GPRS; i++) {
		tracee->regs.r[i] = general[2 + i];
		tracee->regs.r[NR_GPRS + i] = floating[1 + fpr_numbers[i]];
	}
	return true;
}

enum insn_kind arch_insn_kind(const struct tracee *tracee)
{
	u16 insn = 0;

	tracee_read(tracee, tracee->regs.pc, &insn, sizeof(insn));
	/* brasl, bras and basr with r14 */
	if (insn == 0xc0e5 || insn == 0xa7e5 || (insn > 0x0de0 && insn <= 0x0def))
		return INSN_CALL;
	if (insn == 0x07fe)
		return INSN_RETURN;
	/* Any other bcr; it may be a return too, through another register or on a condition. */
	if (insn >> 8 == 0x07 && (insn & 0xf0) && (insn & 0x0f))
		return INSN_INDIRECT_JUMP;
	return insn >> 8 == 0x0a ? INSN_SYSCALL : INSN_OTHER;
}

u64 arch_return_address(const struct tracee *tracee, u64 *sp)
{
	*sp = tracee_sp(tracee);
	return tracee->regs.r[LINK];
}
