// SPDX-License-Identifier: GPL-2.0
/* Tells when the kernel has stored only some of a task's new r14, sp and pc. */
#include <linux/sched/task_stack.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>
#include <asm/unistd.h>

#include "module/arch/arch.h"
#include "module/arch/lib/page.h"
#include "module/arch/lib/vdso.h"
#include "module/arch/s390/compat.h"

#define SVC	0x0a

/* How the two kinds of signal frame begin. */
struct plain_frame {
	u8 save_area[__SIGNAL_FRAMESIZE];
	struct sigcontext sc;
	_sigregs saved;
};

struct rt_frame {
	u8 save_area[__SIGNAL_FRAMESIZE];
	u16 svc;
	siginfo_t info;
	struct ucontext uc;
};

/* A frame's back chain repeats the sp that it holds. */
static bool holds_registers(unsigned long at, unsigned long back_chain, unsigned long *pc)
{
	unsigned long sp;

	return sp_user_member(sp, at, _sigregs, regs.gprs[15]) && sp == back_chain &&
	       sp_user_member(*pc, at, _sigregs, regs.psw.addr) && *pc;
}

static bool is_signal_frame(unsigned long frame, unsigned long *pc)
{
	unsigned long back_chain;

	return sp_user_page_read(&back_chain, frame, sizeof(back_chain)) && back_chain &&
	       (holds_registers(frame + offsetof(struct plain_frame, saved), back_chain, pc) ||
		holds_registers(frame + offsetof(struct rt_frame, uc.uc_mcontext), back_chain, pc));
}

static bool is_trampoline(unsigned long address)
{
	u8 code[2];

	return sp_vdso_read(current->mm, STACKPROF_ABI_S390X, code, address, sizeof(code)) &&
	       code[0] == SVC && (code[1] == __NR_sigreturn || code[1] == __NR_rt_sigreturn);
}

/* Into a handler the order is r14, sp, pc. Out of one, the pc comes first. */
bool sp_arch_user_regs_torn(struct task_struct *task, const u64 *frames, u32 nr_frames)
{
	const struct pt_regs *regs = task_pt_regs(task);
	unsigned long pc;

	if (sp_is_31_bit(regs))
		return false;
	if (is_signal_frame(regs->gprs[15], &pc))
		return pc == regs->psw.addr;
	return is_trampoline(regs->gprs[14]);
}
