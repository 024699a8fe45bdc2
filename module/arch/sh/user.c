// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <asm/cacheflush.h>

#include "module/arch/arch.h"
#include "module/arch/lib/stopped_in.h"

#define NR_GPRS		16
/* In a gUSA atomic sequence r15 holds a negative length, and r1 the stack pointer. */
#define GUSA_MARK	0xc0000000

u8 sp_arch_user_regs(struct sp_walk *walk, const struct task_struct *task,
		     const struct pt_regs *regs)
{
	const unsigned int sp = sp_abi_sh.sp, pr = sp_abi_sh.slot_reg[STACKPROF_SLOT_RA];
	unsigned int i;

	for (i = 0; i < NR_GPRS; i++)
		walk->regs.r[i] = regs->regs[i];
	if (regs->regs[sp] >= GUSA_MARK)
		walk->regs.r[sp] = regs->regs[1];
	walk->regs.r[pr] = regs->pr;
	walk->regs.pc = regs->pc;
	walk->regs.valid = GENMASK(NR_GPRS - 1, 0) | BIT(pr);
	walk->pc_mask = U32_MAX;
	walk->abi = &sp_abi_sh;
	return STACKPROF_ABI_SH;
}

/* These store the registers one by one, with any of their callees inlined. */
bool sp_arch_user_regs_torn(struct task_struct *task, const u64 *frames, u32 nr_frames)
{
	static const char *const movers[] = {
		"do_notify_resume", "do_signal", "handle_signal", "setup_frame", "setup_rt_frame",
		"restore_sigcontext", "sys_sigreturn", "sys_rt_sigreturn", NULL
	};

	return sp_kernel_was_stopped_in(movers, frames, nr_frames);
}

unsigned long sp_arch_vdso_start(const struct mm_struct *mm)
{
	return (unsigned long)mm->context.vdso;
}

/* The data cache is indexed by virtual address, so the two views can be in different lines. */
void sp_arch_sync_alias(const void *mapped, unsigned long address, size_t size)
{
	if (!(((unsigned long)mapped ^ address) & boot_cpu_data.dcache.alias_mask))
		return;
	__flush_wback_region((void *)address, size);
	__flush_purge_region((void *)mapped, size);
}
