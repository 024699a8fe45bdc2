/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a port provides. All of it concerns the current task, and runs in
 * interrupts; the kernel half also in NMIs. The port's own port.h defines:
 *
 *	struct sp_native	state of the in-tree unwinder
 *	SP_KERNEL_ABI		the struct sp_abi of the kernel's own code
 *	SP_KERNEL_KEEPS_FRAMES	whether every kernel function is on the frame chain
 *	SP_COUNTERS_GIVE_REGS	whether hardware counters interrupt with true registers
 */
#ifndef _STACKPROF_ARCH_H
#define _STACKPROF_ARCH_H

#include <linux/mm_types.h>
#include <linux/ptrace.h>

#include "module/unwind/user.h"
#include "port.h"

/* Sets the abi, regs and pc_mask of @walk, and returns the enum stackprof_abi. */
u8 sp_arch_user_regs(struct sp_walk *walk);

/* 0 if there is no vDSO. */
unsigned long sp_arch_vdso_start(const struct mm_struct *mm);

/* The kernel's copy of the vDSO, with its @size and @abi; or NULL, leaving those alone. */
const void *sp_arch_vdso_image(const struct mm_struct *mm, u64 *size, u8 *abi);

/* In an irq_work handler: the registers that it interrupted, or NULL. */
struct pt_regs *sp_arch_irq_regs(void);

/* @sp is at or below everything in the frame; @fp is the frame chain's register. */
struct sp_kernel_frame {
	unsigned long pc;
	unsigned long sp;
	unsigned long fp;
	unsigned int flags;
};

/* @next is where the stack that led to this one goes on, or 0. */
struct sp_kernel_stack {
	unsigned long low;
	unsigned long high;
	unsigned long next;
};

enum sp_step {
	SP_STEP_TAKEN,
	SP_STEP_ROOT,
	SP_STEP_FAILED,
};

/* Sets the pc, sp and fp of @frame, and prepares @native, which is zeroed. */
void sp_arch_kernel_start(struct pt_regs *regs, struct sp_kernel_frame *frame,
			  struct sp_native *native);

/*
 * Turn @frame into its caller, or leave it alone. After a failure, a fallback
 * moves @frame: the next call goes on from there, or fails again.
 */
enum sp_step sp_arch_native_step(struct sp_native *native, struct sp_kernel_frame *frame);

extern const struct sp_chain sp_arch_kernel_chain;

/* Whether the frame chain has no more callers to give after @frame. */
bool sp_arch_chain_is_over(const struct sp_kernel_frame *frame);

/* The end of the task's own stack, short of the user registers that are saved there. */
unsigned long sp_arch_task_stack_end(void);

/* The bounds of the interrupt or exception stack that holds @address. */
bool sp_arch_kernel_stack(unsigned long address, struct sp_kernel_stack *stack);

/* A word from a kernel stack, without any signature. */
unsigned long sp_arch_kernel_return_address(unsigned long word);

bool sp_arch_is_kernel_text(unsigned long address);

#endif /* _STACKPROF_ARCH_H */
