/* SPDX-License-Identifier: GPL-2.0 */
/* The executable mappings of an address space, in terms of objects. */
#ifndef _STACKPROF_MAPS_H
#define _STACKPROF_MAPS_H

#include <linux/hugetlb_inline.h>
#include <linux/mm.h>

#include "module/arch/arch.h"
#include "module/object/object.h"
#include "module/walker/walk.h"

struct sp_channel;
struct sp_maps_worker;
struct sp_seen_files;

/* Loaders map files privately. Anonymous huge pages have a file too, with nothing in it. */
static __always_inline bool sp_vma_maps_file(const struct vm_area_struct *vma)
{
	return vma->vm_file && !(vma->vm_flags & VM_SHARED) &&
	       S_ISREG(file_inode(vma->vm_file)->i_mode) &&
	       !is_vm_hugetlb_page((struct vm_area_struct *)vma);
}

/* For any other @vma: the file whose text it has replaced, with its offset; or NULL. */
struct file *sp_file_of_moved_text(const struct vm_area_struct *vma, u64 *offset);

/* With the mmap lock and RCU held. Sets @object to NULL for anonymous memory. */
static __always_inline enum sp_lookup sp_map_of_vma(const struct vm_area_struct *vma, u8 abi,
						    unsigned long tool, struct stackprof_map *map,
						    struct sp_object **object)
{
	u64 offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	struct file *file = vma->vm_file;

	/* VM_IO also keeps out the uprobe trampoline, which hides a caller. */
	if ((vma->vm_flags & (VM_EXEC | VM_IO | VM_PFNMAP)) != VM_EXEC)
		return SP_LOOKUP_NONE;

	*map = (struct stackprof_map) { vma->vm_start, vma->vm_end - vma->vm_start };
	*object = NULL;

	if (unlikely(!file && vma->vm_start == sp_arch_vdso_start(vma->vm_mm))) {
		*object = sp_object_of_vdso(vma->vm_mm, vma, abi);
	} else {
		if (unlikely(!sp_vma_maps_file(vma)))
			file = sp_file_of_moved_text(vma, &offset);
		/* Any other code that is anonymous or shared is a JIT's. */
		if (!file)
			return SP_LOOKUP_FOUND;
		if (offset + map->size > U32_MAX)
			return SP_LOOKUP_NONE;
		map->offset = offset;
		*object = sp_object_of_inode(file->f_mapping->host, file, abi, tool);
	}

	if (unlikely(!*object))
		return SP_LOOKUP_UNKNOWN;
	map->object = (*object)->id;
	return SP_LOOKUP_FOUND;
}

/*
 * With the same held: list up to @room of them, and return how many. Mappings that
 * contradict @seen, which may be NULL, are left out.
 */
u32 sp_maps_list(struct stackprof_map *maps, u32 room, struct mm_struct *mm, u8 abi,
		 unsigned long tool, const struct sp_seen_files *seen);

/*
 * Each session has a worker, so that a stuck process holds up only those that sample it.
 * Unless @channel takes spills, the worker only makes the files known as objects.
 */
struct sp_maps_worker *sp_maps_worker_new(struct sp_channel *channel, unsigned long tool);
void sp_maps_worker_free(struct sp_maps_worker *worker);

/* From an interrupt of a task that uses @mm: have the worker do it. Returns a ticket, or 0. */
u32 sp_maps_request(struct sp_maps_worker *worker, struct mm_struct *mm, u8 abi,
		    const struct sp_seen_files *seen);
void sp_maps_flush(struct sp_maps_worker *worker);

#endif /* _STACKPROF_MAPS_H */
