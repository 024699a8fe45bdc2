/* SPDX-License-Identifier: GPL-2.0 */
/* The executable mappings of an address space, in terms of objects. */
#ifndef _STACKPROF_MAPS_H
#define _STACKPROF_MAPS_H

#include <linux/hugetlb_inline.h>
#include <linux/mm.h>

#include "module/arch/arch.h"
#include "module/object/object.h"
#include "module/walker/walk.h"

struct sp_ring;
struct sp_seen_files;

/* With the mmap lock and RCU held. Sets @object to NULL for anonymous memory. */
static __always_inline enum sp_lookup sp_map_of_vma(const struct vm_area_struct *vma, u8 abi,
						    struct stackprof_map *map,
						    struct sp_object **object)
{
	const u64 offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	struct file *file = vma->vm_file;

	/* VM_IO also keeps out the uprobe trampoline, which hides a caller. */
	if ((vma->vm_flags & (VM_EXEC | VM_IO | VM_PFNMAP)) != VM_EXEC)
		return SP_LOOKUP_NONE;

	*map = (struct stackprof_map) { vma->vm_start, vma->vm_end - vma->vm_start };
	*object = NULL;

	/*
	 * Loaders map files privately. Shared code is a JIT's, seen through a second mapping.
	 * Anonymous huge pages have a file too, with nothing in it.
	 */
	if (likely(file && !(vma->vm_flags & VM_SHARED) && S_ISREG(file_inode(file)->i_mode) &&
		   !is_vm_hugetlb_page((struct vm_area_struct *)vma))) {
		if (offset + map->size > U32_MAX)
			return SP_LOOKUP_NONE;
		map->offset = offset;
		*object = sp_object_of_inode(file->f_mapping->host, file, abi);
	} else if (!file && vma->vm_start == sp_arch_vdso_start(vma->vm_mm)) {
		*object = sp_object_of_vdso(vma->vm_mm, vma, abi);
	} else {
		return SP_LOOKUP_FOUND;
	}

	if (unlikely(!*object))
		return SP_LOOKUP_UNKNOWN;
	map->object = (*object)->id;
	return SP_LOOKUP_FOUND;
}

/*
 * Likewise: list them in @ring's free space, from @offset up to @limit. Returns
 * how many there are, or an error if that takes more room or more than @max_vmas.
 * Mappings that contradict @seen, which may be NULL, are left out.
 */
int sp_maps_write(struct sp_ring *ring, u32 offset, u32 limit, struct mm_struct *mm, u8 abi,
		  unsigned int max_vmas, const struct sp_seen_files *seen);

/* From an interrupt of a task that uses @mm: have a worker do it. Returns a ticket, or 0. */
u32 sp_maps_request(struct mm_struct *mm, u8 abi, const struct sp_seen_files *seen);
void sp_maps_flush(void);

/* Between runs. Without a ring, the worker only makes the files known as objects. */
void sp_maps_report_to(struct sp_ring *ring);

#endif /* _STACKPROF_MAPS_H */
