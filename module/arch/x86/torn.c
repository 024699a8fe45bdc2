// SPDX-License-Identifier: GPL-2.0
/* Tells when the kernel has stored only one of a task's new pc and sp. */
#include <linux/compat.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <asm/sigframe.h>

#include "module/arch/arch.h"
#include "module/arch/lib/page.h"
#include "module/arch/lib/stopped_in.h"
#include "module/arch/lib/vdso.h"

/* From <asm/unistd_32.h>, which cannot be included beside the native numbers. */
#define NR_SIGRETURN_32		119
#define NR_RT_SIGRETURN_32	173

#define OPCODE_SYSCALL		0x050f
#define OPCODE_INT80		0x80cd

/*
 * The pc is a handler's, and the sp is not at its way back. A one-shot handler has been
 * forgotten by then, so a task that has used one up goes by where the kernel is.
 */
static bool entering_handler(const struct task_struct *task, const struct pt_regs *regs,
			     const u64 *frames, u32 nr_frames)
{
	static const char *const movers[] = {
		"x64_setup_rt_frame", "setup_rt_frame", "__setup_rt_frame", "handle_signal",
		"arch_do_signal_or_restart", NULL
	};
	const struct k_sigaction *action = rcu_dereference(task->sighand)->action;
	unsigned long handler, restorer;
	bool used_one_shot = false;
	unsigned int i;

	for (i = 0; i < _NSIG; i++, action++) {
		handler = (unsigned long)READ_ONCE(action->sa.sa_handler);
		if (likely(handler <= (unsigned long)SIG_IGN))
			used_one_shot |= READ_ONCE(action->sa.sa_flags) & SA_RESETHAND;
		else if (unlikely(handler == regs->ip))
			return sp_user_member(restorer, regs->sp, struct rt_sigframe, pretcode) &&
			       restorer != (unsigned long)READ_ONCE(action->sa.sa_restorer);
	}
	return used_one_shot && sp_kernel_was_stopped_in(movers, frames, nr_frames);
}

/* A handler's arguments lead to the registers that it displaces. */
static bool disagrees_with_arguments(const struct pt_regs *regs)
{
	const unsigned long frame = regs->dx - offsetof(struct rt_sigframe, uc);
	u64 sp, ip;

	return regs->si == frame + offsetof(struct rt_sigframe, info) &&
	       sp_user_member(sp, frame, struct rt_sigframe, uc.uc_mcontext.sp) &&
	       sp_user_member(ip, frame, struct rt_sigframe, uc.uc_mcontext.ip) &&
	       (sp == regs->sp) != (ip == regs->ip);
}

/* Whether the pc follows a load of @number and the system call instruction @opcode. */
static bool is_after_syscall(const struct pt_regs *regs, u32 number, u16 opcode)
{
	struct {
		u32 number;
		u16 opcode;
	} __packed code;
	const unsigned long at = regs->ip - sizeof(code);

	return (sp_vdso_read(current->mm, STACKPROF_ABI_I386, &code, at, sizeof(code)) ||
		sp_user_page_read(&code, at, sizeof(code))) &&
	       code.number == number && code.opcode == opcode;
}

/* The sp is at the signal's frame for just as long as the pc is in the trampoline. */
static bool leaving_handler(const struct pt_regs *regs)
{
	const unsigned long frame = regs->sp - sizeof(u64);
	u64 ip;
	u16 cs;

	if (regs->orig_ax != __NR_rt_sigreturn)
		return false;
	if (sp_user_member(cs, frame, struct rt_sigframe, uc.uc_mcontext.cs) && cs == __USER_CS)
		return sp_user_member(ip, frame, struct rt_sigframe, uc.uc_mcontext.ip) &&
		       ip == regs->ip;
	return is_after_syscall(regs, __NR_rt_sigreturn, OPCODE_SYSCALL);
}

#ifdef CONFIG_IA32_EMULATION
static bool read_context_32(struct sigcontext_32 *context, u32 frame, bool rt)
{
	const bool read = rt ?
		sp_user_member(*context, frame, struct rt_sigframe_ia32, uc.uc_mcontext) :
		sp_user_member(*context, frame, struct sigframe_ia32, sc);

	return read && context->cs == __USER32_CS;
}

/* Here the sp is stored first, both ways. By its system call a trampoline has popped some words. */
static bool is_torn_32(const struct pt_regs *regs)
{
	struct sigcontext_32 context;

	if (is_after_syscall(regs, NR_SIGRETURN_32, OPCODE_INT80))
		return !read_context_32(&context, regs->sp - 2 * sizeof(u32), false);
	if (is_after_syscall(regs, NR_RT_SIGRETURN_32, OPCODE_INT80))
		return !read_context_32(&context, regs->sp - sizeof(u32), true);
	return (read_context_32(&context, regs->sp, false) && context.ip == regs->ip) ||
	       (read_context_32(&context, regs->sp, true) && context.ip == regs->ip);
}
#else
static bool is_torn_32(const struct pt_regs *regs)
{
	return false;
}
#endif

#if defined(CONFIG_UPROBES) && defined(__NR_uretprobe)
/*
 * On its way out, sys_uretprobe() moves the sp back to the trampoline's three pushes
 * while the pc still is the probed function's return address. It has cleared the
 * system call's number by then, so only those pushes tell.
 */
static bool leaving_uretprobe(const struct task_struct *task, const struct pt_regs *regs)
{
	unsigned long pushed[3];

	return unlikely(task->utask) && regs->orig_ax == ULONG_MAX &&
	       sp_user_page_read(pushed, regs->sp, sizeof(pushed)) &&
	       pushed[0] == regs->r11 && pushed[1] == regs->cx && pushed[2] == regs->ax;
}
#else
static bool leaving_uretprobe(const struct task_struct *task, const struct pt_regs *regs)
{
	return false;
}
#endif

bool sp_arch_user_regs_torn(struct task_struct *task, const u64 *frames, u32 nr_frames)
{
	const struct pt_regs *regs = task_pt_regs(task);

	if (unlikely(regs->cs == __USER32_CS))
		return is_torn_32(regs);
	return entering_handler(task, regs, frames, nr_frames) || disagrees_with_arguments(regs) ||
	       leaving_handler(regs) || leaving_uretprobe(task, regs);
}
