/* SPDX-License-Identifier: GPL-2.0 */
/* The part of module/compat.h that only this architecture's headers can compile. */
#ifndef _STACKPROF_S390_COMPAT_H
#define _STACKPROF_S390_COMPAT_H

#include <linux/sched.h>

#ifdef SP_HAVE_UFPU
#include <asm/fpu.h>
#endif

/* Later kernels have no 31-bit tasks, nor a flag for them. */
static inline bool sp_is_31_bit(const struct pt_regs *regs)
{
	return !(regs->psw.mask & PSW_MASK_EA);
}

/* Where the task's floating-point register @n was put aside; NULL if it is still in the CPU. */
static inline const void *sp_saved_fpr(const struct task_struct *task, unsigned int n)
{
	const struct thread_struct *thread = &task->thread;

#ifdef SP_HAVE_UFPU
	if (task == current &&
	    !(READ_ONCE(thread->ufpu_flags) & (n < 8 ? KERNEL_VXR_V0V7 : KERNEL_VXR_V8V15)))
		return NULL;
	return &thread->ufpu.vxrs[n];
#else
	if (task == current && !test_cpu_flag(CIF_FPU))
		return NULL;
	return MACHINE_HAS_VX ? (const void *)&thread->fpu.vxrs[n] : &thread->fpu.fprs[n];
#endif
}

#endif /* _STACKPROF_S390_COMPAT_H */
