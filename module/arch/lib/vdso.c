// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

#include "module/arch/arch.h"
#include "module/arch/lib/vdso.h"

static DEFINE_RAW_SPINLOCK(learning_lock);
static struct {
	const void *image;
	u64 size;
} learned[STACKPROF_NR_ABIS];

/* A vDSO's pages are a stretch of the kernel's image. Anything can be mapped where one was. */
static void learn(struct vm_area_struct *vma, u8 abi)
{
	const struct vm_special_mapping *special = vma->vm_private_data;
	const char *name = vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;
	unsigned long flags;

	if (!name || strcmp(name, "[vdso]") || !special->pages)
		return;
	raw_spin_lock_irqsave(&learning_lock, flags);
	if (!learned[abi].image) {
		learned[abi].size = vma->vm_end - vma->vm_start;
		/* Pairs with sp_vdso_image(). */
		smp_store_release(&learned[abi].image, page_address(special->pages[0]));
	}
	raw_spin_unlock_irqrestore(&learning_lock, flags);
}

const void *sp_vdso_image(const struct mm_struct *mm, const struct vm_area_struct *vma, u64 *size,
			  u8 *abi)
{
	const void *image = sp_arch_vdso_image(mm, size, abi);

	if (image)
		return image;
	if (vma && !READ_ONCE(learned[*abi].image))
		learn((struct vm_area_struct *)vma, *abi);
	/* Pairs with learn(). */
	image = smp_load_acquire(&learned[*abi].image);
	*size = image ? learned[*abi].size : 0;
	return image;
}

bool sp_vdso_read(const struct mm_struct *mm, u8 abi, void *to, unsigned long address, size_t size)
{
	const unsigned long offset = address - sp_arch_vdso_start(mm);
	u64 image_size;
	const void *image = sp_vdso_image(mm, NULL, &image_size, &abi);

	if (!image || offset >= image_size || size > image_size - offset)
		return false;
	memcpy(to, image + offset, size);
	return true;
}
