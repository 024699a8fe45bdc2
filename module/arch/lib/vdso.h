/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own copy of the vDSO. Newer kernels keep its pages from sp_user_page_read(). */
#ifndef _STACKPROF_VDSO_H
#define _STACKPROF_VDSO_H

#include <linux/mm_types.h>

/*
 * The vDSO of @mm, with its @size; or NULL. The port may correct @abi. Where the port cannot
 * show the image, it is known only once this has been given a @vma that maps it.
 */
const void *sp_vdso_image(const struct mm_struct *mm, const struct vm_area_struct *vma, u64 *size,
			  u8 *abi);

/* False unless it is all in the vDSO. */
bool sp_vdso_read(const struct mm_struct *mm, u8 abi, void *to, unsigned long address, size_t size);

#endif /* _STACKPROF_VDSO_H */
