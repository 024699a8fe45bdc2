/* SPDX-License-Identifier: GPL-2.0 */
/* The executable mappings of an address space, in terms of objects. */
#ifndef _STACKPROF_MAPS_H
#define _STACKPROF_MAPS_H

#include <linux/mm_types.h>

#include "module/unwind/user.h"

struct sp_object;
struct sp_ring;

/* With the mmap lock and RCU held. Sets @object to NULL for anonymous memory. */
enum sp_lookup sp_map_of_vma(const struct vm_area_struct *vma, u8 abi, struct stackprof_map *map,
			     struct sp_object **object);

/*
 * Likewise: list them in @ring's free space, from @offset up to @limit. Returns
 * how many there are, or an error if that takes more room or more than @max_vmas.
 */
int sp_maps_write(struct sp_ring *ring, u32 offset, u32 limit, struct mm_struct *mm, u8 abi,
		  unsigned int max_vmas);

/* From an interrupt of a task that uses @mm: have a worker do it. Returns a ticket, or 0. */
u32 sp_maps_request(struct mm_struct *mm, u8 abi);
void sp_maps_flush(void);

/* Between runs. Without a ring, the worker only makes the files known as objects. */
void sp_maps_report_to(struct sp_ring *ring);

#endif /* _STACKPROF_MAPS_H */
