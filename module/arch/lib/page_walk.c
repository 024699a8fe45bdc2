// SPDX-License-Identifier: GPL-2.0
/*
 * User pages by a walk of the page tables, which cannot be freed while interrupts are off.
 *
 * The kernel's own lockless lookup refuses the pages that the NUMA balancer has marked,
 * and a busy thread never touches its outer frames to get them back. This one reads them,
 * and leaves the marks. It takes no reference, since dropping a page's last one can sleep
 * on PREEMPT_RT, and instead looks again once the page has been read.
 */
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/pgtable.h>

#include "module/arch/lib/page.h"

/* Device memory is never online. */
static struct page *page_within(unsigned long pfn, unsigned long address, unsigned long size)
{
	return pfn_to_online_page(pfn + ((address & (size - 1)) >> PAGE_SHIFT));
}

static struct page *page_under_pmd(pmd_t pmd, unsigned long address)
{
	pte_t pte;

	if (!pmd_present(pmd))
		return NULL;
	if (pmd_leaf(pmd))
		return page_within(pmd_pfn(pmd), address, PMD_SIZE);

	pte = READ_ONCE(*pte_offset_kernel(&pmd, address));
	return pte_present(pte) && !pte_special(pte) ? pfn_to_online_page(pte_pfn(pte)) : NULL;
}

/* Where the entry for @address is, or NULL; sets @pud to it. */
static __always_inline pud_t *find_pud(unsigned long address, pud_t *pud)
{
	pgd_t *pgdp = pgd_offset(current->mm, address);
	pgd_t pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp;

	lockdep_assert_irqs_disabled();
	if (pgd_none(pgd))
		return NULL;

	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (!p4d_present(p4d))
		return NULL;

	pudp = pud_offset_lockless(p4dp, p4d, address);
	*pud = READ_ONCE(*pudp);
	return pud_present(*pud) ? pudp : NULL;
}

struct page *sp_user_page_begin(unsigned long address)
{
	pud_t pud, *pudp = find_pud(address, &pud);

	if (!pudp)
		return NULL;
	if (pud_leaf(pud))
		return page_within(pud_pfn(pud), address, PUD_SIZE);

	return page_under_pmd(READ_ONCE(*pmd_offset_lockless(pudp, pud, address)), address);
}

bool sp_user_pages_are_memory(unsigned long start, unsigned long end)
{
	pud_t pud, *pudp = find_pud(start, &pud);
	pte_t pte, *ptep;
	pmd_t pmd;

	if (!pudp || pud_leaf(pud) || ((start ^ (end - 1)) & PMD_MASK))
		return false;
	pmd = READ_ONCE(*pmd_offset_lockless(pudp, pud, start));
	if (!pmd_present(pmd) || pmd_leaf(pmd))
		return false;

	ptep = pte_offset_kernel(&pmd, start);
	for (start &= PAGE_MASK; start < end; start += PAGE_SIZE) {
		pte = READ_ONCE(*ptep++);
		if (!pte_present(pte) || pte_special(pte))
			return false;
	}
	return true;
}

bool sp_user_page_end(struct page *page, unsigned long address)
{
	/* The caller's reads come before the second look. */
	smp_rmb();
	return sp_user_page_begin(address) == page;
}
