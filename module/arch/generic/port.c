// SPDX-License-Identifier: GPL-2.0
/* An architecture without a port: the kernel's own stack trace, and the user pc. */
#include <linux/sched/task_stack.h>
#include <asm/irq_regs.h>

#include "module/arch/arch.h"

const struct sp_chain sp_arch_kernel_chain = { .reg = SP_NO_REG };

u8 sp_arch_user_regs(struct sp_walk *walk, const struct task_struct *task,
		     const struct pt_regs *regs)
{
	return sp_user_pc_only(walk, instruction_pointer((struct pt_regs *)regs));
}

unsigned long sp_arch_vdso_start(const struct mm_struct *mm)
{
	return 0;
}

struct pt_regs *sp_arch_irq_regs(void)
{
	return get_irq_regs();
}

unsigned long sp_arch_task_stack_end(void)
{
	return (unsigned long)task_stack_page(current) + THREAD_SIZE;
}

/* This sp leaves nothing to scan. */
void sp_arch_kernel_start(struct pt_regs *regs, struct sp_kernel_frame *frame,
			  struct sp_native *native)
{
	frame->pc = instruction_pointer(regs);
	frame->sp = sp_arch_task_stack_end();
	native->trace.interrupted = frame->pc;
}

/* The unwinder may be a scan, may skip callers and does not say why it stops: all are guesses. */
enum sp_step sp_arch_native_step(struct sp_native *native, struct sp_kernel_frame *frame)
{
	unsigned long pc = sp_saved_trace_next(&native->trace);

	if (!pc)
		return frame->flags & STACKPROF_FRAME_GUESS ? SP_STEP_ROOT : SP_STEP_FAILED;
	frame->pc = pc;
	frame->flags = STACKPROF_BY_TABLE | STACKPROF_FRAME_GUESS;
	return SP_STEP_TAKEN;
}

bool sp_arch_chain_is_over(const struct sp_kernel_frame *frame)
{
	return false;
}

bool sp_arch_kernel_stack(unsigned long address, struct sp_kernel_stack *stack)
{
	return false;
}

unsigned long sp_arch_kernel_return_address(unsigned long word)
{
	return word;
}

bool sp_arch_is_kernel_text(unsigned long address)
{
	return false;
}
