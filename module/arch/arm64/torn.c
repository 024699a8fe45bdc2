// SPDX-License-Identifier: GPL-2.0
/* Tells when the kernel has stored only some of a task's new sp, pc and x30. */
#include <linux/sched/task_stack.h>
#include <asm/ucontext.h>
#include <asm/unistd.h>

#include "module/arch/arch.h"
#include "module/arch/lib/page.h"

struct signal_frame {
	siginfo_t info;
	struct ucontext uc;
};

/* The record of the floating-point registers always comes first. */
static bool is_signal_frame(unsigned long frame)
{
	u32 magic;

	return sp_user_member(magic, frame, struct signal_frame, uc.uc_mcontext.__reserved) &&
	       magic == FPSIMD_MAGIC;
}

/* Into a handler the order is sp, pc, x30. Out of one it is x30, sp, pc and the call's number. */
bool sp_arch_user_regs_torn(struct task_struct *task, const u64 *frames, u32 nr_frames)
{
	const struct pt_regs *regs = task_pt_regs(task);
	u64 link, pc;

	if (compat_user_mode(regs))
		return false;
	if (regs->syscallno == __NR_rt_sigreturn)
		return !is_signal_frame(regs->sp);
	return is_signal_frame(regs->sp) &&
	       sp_user_member(link, regs->sp, struct signal_frame, uc.uc_mcontext.regs[30]) &&
	       sp_user_member(pc, regs->sp, struct signal_frame, uc.uc_mcontext.pc) &&
	       (link == regs->regs[30] || pc == regs->pc);
}
