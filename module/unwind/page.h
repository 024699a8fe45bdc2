/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The current task's memory, by way of its page tables alone. This needs no mmap
 * lock, reaches only pages that are present, and never reaches a device.
 */
#ifndef _STACKPROF_UNWIND_PAGE_H
#define _STACKPROF_UNWIND_PAGE_H

#include <linux/mm_types.h>

struct sp_user_page {
	struct page *page;
	void *mapped;
};

/* Returns where @size bytes at @address, all in one page, can be read until the put, or NULL. */
const void *sp_user_page_get(struct sp_user_page *page, unsigned long address, size_t size);
void sp_user_page_put(struct sp_user_page *page);

bool sp_user_page_read(void *to, unsigned long address, size_t size);

/* Sets the variable @to from @member of the @type at @address. */
#define sp_user_member(to, address, type, member) \
	sp_user_page_read(&(to), (address) + offsetof(type, member), sizeof(to))

/* Under RCU: the file, and the offset in it, of the page at @address; NULL if there is none. */
const struct inode *sp_user_page_file(unsigned long address, u64 *offset);

#endif /* _STACKPROF_UNWIND_PAGE_H */
