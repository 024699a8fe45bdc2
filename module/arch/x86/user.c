// SPDX-License-Identifier: GPL-2.0
#include <linux/elf.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <asm/vdso.h>

#include "module/arch/arch.h"

static void load_64(u64 *r, const struct pt_regs *regs)
{
	r[0] = regs->ax;
	r[1] = regs->dx;
	r[2] = regs->cx;
	r[3] = regs->bx;
	r[4] = regs->si;
	r[5] = regs->di;
	r[6] = regs->bp;
	r[7] = regs->sp;
	r[8] = regs->r8;
	r[9] = regs->r9;
	r[10] = regs->r10;
	r[11] = regs->r11;
	r[12] = regs->r12;
	r[13] = regs->r13;
	r[14] = regs->r14;
	r[15] = regs->r15;
}

static void load_32(u64 *r, const struct pt_regs *regs)
{
	r[0] = (u32)regs->ax;
	r[1] = (u32)regs->cx;
	r[2] = (u32)regs->dx;
	r[3] = (u32)regs->bx;
	r[4] = (u32)regs->sp;
	r[5] = (u32)regs->bp;
	r[6] = (u32)regs->si;
	r[7] = (u32)regs->di;
}

u8 sp_arch_user_regs(struct sp_walk *walk, const struct task_struct *task,
		     const struct pt_regs *regs)
{
	walk->regs.pc = regs->ip;
	walk->pc_mask = U64_MAX;
	if (likely(regs->cs != __USER32_CS)) {
		load_64(walk->regs.r, regs);
		walk->regs.valid = GENMASK(15, 0);
		walk->abi = &sp_abi_x86_64;
		return STACKPROF_ABI_X86_64;
	}

	load_32(walk->regs.r, regs);
	walk->regs.valid = GENMASK(7, 0);
	walk->abi = &sp_abi_i386;
	return STACKPROF_ABI_I386;
}

bool sp_arch_user_call(const struct pt_regs *regs, struct sp_user_call *call)
{
	u32 words[1 + STACKPROF_PROBE_ARGUMENTS];

	if (likely(regs->cs != __USER32_CS)) {
		*call = (struct sp_user_call) { { regs->di, regs->si, regs->dx } };
		return !get_user(call->return_address, (unsigned long __user *)regs->sp);
	}
	if (copy_from_user(words, (void __user *)(unsigned long)(u32)regs->sp, sizeof(words)))
		return false;
	*call = (struct sp_user_call) { { words[1], words[2], words[3] }, words[0] };
	return true;
}

/* The C library sets it by a system call, so the saved copy is up to date. */
unsigned long sp_arch_thread_pointer(const struct task_struct *task)
{
	return task->thread.fsbase;
}

unsigned long sp_arch_vdso_start(const struct mm_struct *mm)
{
	return (unsigned long)mm->context.vdso;
}

/* A task can run code of another ABI than its vDSO's, so the image itself is asked. */
const void *sp_arch_vdso_image(const struct mm_struct *mm, u64 *size, u8 *abi)
{
	const struct vdso_image *image = mm->context.vdso_image;
	const struct elf32_hdr *header;

	if (!image)
		return NULL;
	header = image->data;
	*size = image->size;
	*abi = header->e_machine == EM_386 ? STACKPROF_ABI_I386 : STACKPROF_ABI_X86_64;
	return header;
}
