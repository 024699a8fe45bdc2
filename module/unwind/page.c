// SPDX-License-Identifier: GPL-2.0
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/uaccess.h>

#include "module/arch/arch.h"
#include "module/unwind/page.h"

static struct page *present_page(unsigned long address)
{
	struct page *page;

	return get_user_page_fast_only(address & PAGE_MASK, 0, &page) ? page : NULL;
}

const void *sp_user_page_get(struct sp_user_page *page, unsigned long address, size_t size)
{
	page->page = present_page(address);
	if (!page->page)
		return NULL;
	page->mapped = kmap_local_page(page->page);
	sp_arch_sync_alias(page->mapped + offset_in_page(address), address, size);
	return page->mapped + offset_in_page(address);
}

void sp_user_page_put(struct sp_user_page *page)
{
	kunmap_local(page->mapped);
	put_page(page->page);
}

bool sp_user_page_read(void *to, unsigned long address, size_t size)
{
	/* Wild addresses must not get as far as the page tables' checks, which may warn. */
	if (address >= TASK_SIZE)
		return false;

	while (size) {
		size_t part = min_t(size_t, size, PAGE_SIZE - offset_in_page(address));
		struct sp_user_page page;
		const void *bytes = sp_user_page_get(&page, address, part);

		if (!bytes)
			return false;
		memcpy(to, bytes, part);
		sp_user_page_put(&page);
		to += part;
		address += part;
		size -= part;
	}
	return true;
}

/* The page may be truncated meanwhile, but inodes are freed by RCU; futexes rely on the same. */
const struct inode *sp_user_page_file(unsigned long address, u64 *offset)
{
	struct page *page = present_page(address);
	const struct inode *inode = NULL;
	struct address_space *mapping;
	struct folio *folio;

	if (!page)
		return NULL;

	folio = page_folio(page);
	mapping = folio_test_anon(folio) || folio_test_hugetlb(folio) ? NULL : folio_mapping(folio);
	if (mapping) {
		inode = READ_ONCE(mapping->host);
		*offset = (u64)(folio->index + folio_page_idx(folio, page)) << PAGE_SHIFT;
	}
	put_page(page);
	return inode;
}
