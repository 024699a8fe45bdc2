// SPDX-License-Identifier: GPL-2.0
/* User pages by the kernel's own lockless lookup, which every architecture has. */
#include <linux/mm.h>

#include "module/arch/lib/page.h"

/* On PREEMPT_RT, dropping a page's last reference takes a sleeping lock. */
struct page *sp_user_page_begin(unsigned long address)
{
	struct page *page;

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return NULL;
	return get_user_page_fast_only(address & PAGE_MASK, 0, &page) ? page : NULL;
}

bool sp_user_page_end(struct page *page, unsigned long address)
{
	put_page(page);
	return true;
}

bool sp_user_pages_are_memory(unsigned long start, unsigned long end)
{
	return false;
}
