// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

#include "module/arch/arch.h"
#include "module/arch/lib/pc_only.h"
#include "module/arch/s390/compat.h"

/* The floating-point register that has each DWARF number from NUM_GPRS on. */
static const u8 fpr_by_dwarf[NUM_FPRS] = { 0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15 };

/* Leaf functions park the return address and the stack pointer in these. */
static void load_fprs(const struct task_struct *task, u64 *r)
{
	u64 live[NUM_FPRS];
	unsigned int i;

	asm volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
		     "	std	\\n,8*\\n(%1)\n"
		     ".endr"
		     : "=m" (live) : "a" (live));
	for (i = 0; i < NUM_FPRS; i++)
		memcpy(&r[i], sp_saved_fpr(task, fpr_by_dwarf[i]) ?: &live[fpr_by_dwarf[i]],
		       sizeof(*r));
}

u8 sp_arch_user_regs(struct sp_walk *walk, const struct task_struct *task,
		     const struct pt_regs *regs)
{
	if (unlikely(sp_is_31_bit(regs)))
		return sp_user_pc_only(walk, regs->psw.addr);

	memcpy(walk->regs.r, regs->gprs, sizeof(regs->gprs));
	load_fprs(task, walk->regs.r + NUM_GPRS);
	walk->regs.pc = regs->psw.addr;
	walk->regs.valid = U32_MAX;
	walk->pc_mask = U64_MAX;
	walk->abi = &sp_abi_s390x;
	return STACKPROF_ABI_S390X;
}

/* It is in two access registers, which the kernel leaves alone. */
unsigned long sp_arch_thread_pointer(const struct task_struct *task)
{
	unsigned int high, low;

	if (task != current)
		return (unsigned long)task->thread.acrs[0] << 32 | task->thread.acrs[1];
	asm volatile("	ear	%0,%%a0\n"
		     "	ear	%1,%%a1\n"
		     : "=d" (high), "=d" (low));
	return (unsigned long)high << 32 | low;
}

bool sp_arch_user_call(const struct pt_regs *regs, struct sp_user_call *call)
{
	memcpy(call->arguments, regs->gprs + 2, sizeof(call->arguments));
	call->return_address = regs->gprs[14];
	return !sp_is_31_bit(regs);
}

unsigned long sp_arch_vdso_start(const struct mm_struct *mm)
{
	return mm->context.vdso_base;
}
