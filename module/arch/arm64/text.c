// SPDX-License-Identifier: GPL-2.0
/*
 * No bounds of the kernel's text are exported, but its page tables say what it may
 * execute. That takes in modules and BPF programs, and never a device.
 */
#include <linux/mm.h>
#include <linux/pgtable.h>

#include "module/arch/arch.h"

/* The kernel has renamed its own mask between versions. */
#define TTBR_ASID_BITS	GENMASK_ULL(63, 48)

static pgd_t *kernel_page_tables(void)
{
	return phys_to_virt(read_sysreg(ttbr1_el1) & ~TTBR_ASID_BITS & PAGE_MASK);
}

static bool is_executable(u64 entry)
{
	return (entry & (PTE_VALID | PTE_PXN)) == PTE_VALID;
}

bool sp_arch_is_kernel_text(unsigned long address)
{
	pgd_t *pgdp;
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pmd_t pmd;

	if (address < MODULES_VADDR || address >= VMALLOC_END || !IS_ALIGNED(address, 4))
		return false;

	pgdp = pgd_offset_pgd(kernel_page_tables(), address);
	if (pgd_none(READ_ONCE(*pgdp)))
		return false;
	p4dp = p4d_offset(pgdp, address);
	p4d = READ_ONCE(*p4dp);
	if (p4d_none(p4d))
		return false;

	/* These two levels can change under us, so each entry is read only once. */
	pudp = pud_offset(p4dp, address);
	pud = READ_ONCE(*pudp);
	if (!pud_table(pud))
		return false;
	pmd = READ_ONCE(*pmd_offset_lockless(pudp, pud, address));
	if (!pmd_table(pmd))
		return is_executable(pmd_val(pmd));
	return is_executable(pte_val(READ_ONCE(*pte_offset_kernel(&pmd, address))));
}
