/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The current task's memory, by way of its page tables alone. This needs no mmap
 * lock, reaches only pages that are present, and never reaches a device.
 */
#ifndef _STACKPROF_UNWIND_PAGE_H
#define _STACKPROF_UNWIND_PAGE_H

#include <linux/mm_types.h>

/*
 * With interrupts off. A port links either page_pin.c or page_walk.c for these two.
 * The page may be freed in between, so what was read holds only if the second says so.
 */
struct page *sp_user_page_begin(unsigned long address);
bool sp_user_page_end(struct page *page, unsigned long address);

bool sp_user_page_read(void *to, unsigned long address, size_t size);

/* Sets the variable @to from @member of the @type at @address. */
#define sp_user_member(to, address, type, member) \
	sp_user_page_read(&(to), (address) + offsetof(type, member), sizeof(to))

/* Under RCU: the file, and the offset in it, of the page at @address; NULL if there is none. */
const struct inode *sp_user_page_file(unsigned long address, u64 *offset);

#endif /* _STACKPROF_UNWIND_PAGE_H */
