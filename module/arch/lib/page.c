// SPDX-License-Identifier: GPL-2.0
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "module/arch/arch.h"
#include "module/arch/lib/page.h"

/* These bits of folio->mapping say that it is not a file's. */
#define NOT_A_FILE	3

/* Wild addresses must not get as far as the page tables' checks, which may warn. */
static struct page *begin(unsigned long address)
{
	return address < TASK_SIZE ? sp_user_page_begin(address) : NULL;
}

/* A page that was freed, or holds secret memory, may be missing from the kernel's map. */
static bool read_in_page(void *to, unsigned long address, size_t size)
{
	struct page *page = begin(address);
	void *mapped;
	long err;

	if (!page)
		return false;
	mapped = kmap_local_page(page);
	sp_arch_sync_alias(mapped + offset_in_page(address), address, size);
	err = sp_arch_copy_nofault(to, mapped + offset_in_page(address), size);
	kunmap_local(mapped);
	return sp_user_page_end(page, address) && !err;
}

bool sp_user_page_read(void *to, unsigned long address, size_t size)
{
	size_t part;

	for (; size; to += part, address += part, size -= part) {
		part = min_t(size_t, size, PAGE_SIZE - offset_in_page(address));
		if (!read_in_page(to, address, part))
			return false;
	}
	return true;
}

/*
 * The mapping is followed only once it is known to have been this page's. The page may
 * be truncated meanwhile, but inodes are freed by RCU; futexes rely on the same.
 */
const struct inode *sp_user_page_file(unsigned long address, u64 *offset)
{
	struct page *page = begin(address);
	struct address_space *mapping;
	const struct inode *inode;
	struct folio *folio;

	if (!page)
		return NULL;

	folio = page_folio(page);
	mapping = READ_ONCE(folio->mapping);
	*offset = (u64)(READ_ONCE(folio->index) + folio_page_idx(folio, page)) << PAGE_SHIFT;
	if (!sp_user_page_end(page, address) || page_folio(page) != folio || !mapping ||
	    ((unsigned long)mapping & NOT_A_FILE))
		return NULL;

	inode = READ_ONCE(mapping->host);
	return inode && inode->i_sb->s_magic != HUGETLBFS_MAGIC ? inode : NULL;
}
