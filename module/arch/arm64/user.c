// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <asm/unistd.h>

#include "module/arch/arch.h"
#include "module/arch/lib/pc_only.h"

u8 sp_arch_user_regs(struct sp_walk *walk, const struct task_struct *task,
		     const struct pt_regs *regs)
{
	if (unlikely(compat_user_mode(regs)))
		return sp_user_pc_only(walk, regs->pc);

	/* DWARF numbers x0 to x30 as they are saved. */
	memcpy(walk->regs.r, regs->regs, sizeof(regs->regs));
	walk->regs.r[sp_abi_arm64.sp] = regs->sp;
	walk->regs.pc = regs->pc;
	walk->regs.valid = U32_MAX;
	/* The trampoline ends with this call, and the vDSO's next function may follow at once. */
	if (unlikely(regs->syscallno == __NR_rt_sigreturn))
		walk->flags &= ~STACKPROF_FRAME_EXACT;
	/* A signature takes the bits above the address. */
	walk->pc_mask = BIT_ULL(vabits_actual) - 1;
	walk->abi = &sp_abi_arm64;
	return STACKPROF_ABI_ARM64;
}

unsigned long sp_arch_thread_pointer(const struct task_struct *task)
{
	return task == current ? read_sysreg(tpidr_el0) : task->thread.uw.tp_value;
}

/* The kernel has no uprobes for 32-bit code. */
bool sp_arch_user_call(const struct pt_regs *regs, struct sp_user_call *call)
{
	memcpy(call->arguments, regs->regs, sizeof(call->arguments));
	call->return_address = procedure_link_pointer(regs);
	return true;
}

unsigned long sp_arch_vdso_start(const struct mm_struct *mm)
{
	return (unsigned long)mm->context.vdso;
}
