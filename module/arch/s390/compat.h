/* SPDX-License-Identifier: GPL-2.0 */
/* The part of module/compat.h that only this architecture's headers can compile. */
#ifndef _STACKPROF_S390_COMPAT_H
#define _STACKPROF_S390_COMPAT_H

#include <linux/sched.h>

#ifdef SP_HAVE_UFPU
#include <asm/fpu.h>
#endif

/* Where the task's floating-point register @n was put aside; NULL if it is still in the CPU. */
static inline const void *sp_saved_fpr(unsigned int n)
{
	const struct thread_struct *thread = &current->thread;

#ifdef SP_HAVE_UFPU
	if (!(READ_ONCE(thread->ufpu_flags) & (n < 8 ? KERNEL_VXR_V0V7 : KERNEL_VXR_V8V15)))
		return NULL;
	return &thread->ufpu.vxrs[n];
#else
	if (!test_cpu_flag(CIF_FPU))
		return NULL;
	return MACHINE_HAS_VX ? (const void *)&thread->fpu.vxrs[n] : &thread->fpu.fprs[n];
#endif
}

#endif /* _STACKPROF_S390_COMPAT_H */
