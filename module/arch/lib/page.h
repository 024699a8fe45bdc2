/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The current task's memory, by way of its page tables alone. This needs no mmap
 * lock, reaches only pages that are present, and never reaches a device.
 */
#ifndef _STACKPROF_PAGE_H
#define _STACKPROF_PAGE_H

#include <linux/mm_types.h>

/*
 * With interrupts off. A port links either page_pin.c or page_walk.c for these three.
 * The page may be freed between the first two, so what was read holds only if the
 * second says so.
 */
struct page *sp_user_page_begin(unsigned long address);
bool sp_user_page_end(struct page *page, unsigned long address);

/*
 * Whether the pages from @start up to @end are all present and ordinary memory, as far as
 * one look at the page tables tells. With the mmap lock, they then stay no device's.
 */
bool sp_user_pages_are_memory(unsigned long start, unsigned long end);

bool sp_user_page_read(void *to, unsigned long address, size_t size);

/* Sets the variable @to from @member of the @type at @address. */
#define sp_user_member(to, address, type, member) \
	sp_user_page_read(&(to), (address) + offsetof(type, member), sizeof(to))

/* Under RCU: the file, and the offset in it, of the page at @address; NULL if there is none. */
const struct inode *sp_user_page_file(unsigned long address, u64 *offset);

#endif /* _STACKPROF_PAGE_H */
