// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel stacks come from our scan alone. The in-tree unwinder is either a scan
 * that calls every hit reliable, or a DWARF one that allocates and takes locks.
 */
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/irq_regs.h>

#include "module/arch/arch.h"
#include "module/base/compat.h"

const struct sp_chain sp_arch_kernel_chain = { .reg = SP_NO_REG };

static unsigned long text_start __ro_after_init;
static unsigned long text_size __ro_after_init;

/* The bounds of the text are exported only as a resource, which lies in "System RAM". */
int __init sp_arch_init(void)
{
	const struct resource *ram, *part;

	for (ram = iomem_resource.child; ram; ram = ram->sibling) {
		if ((ram->flags & IORESOURCE_SYSTEM_RAM) != IORESOURCE_SYSTEM_RAM)
			continue;
		for (part = ram->child; part; part = part->sibling) {
			if (strcmp(part->name, "Kernel code"))
				continue;
			text_start = (unsigned long)phys_to_virt(part->start);
			text_size = resource_size(part);
			return 0;
		}
	}
	pr_err(KBUILD_MODNAME ": /proc/iomem does not show the kernel's code\n");
	return -ENODEV;
}

static bool is_text_of(const struct module *module, unsigned long address)
{
	unsigned long size, start = sp_module_text(module, false, &size);

	return module->state != MODULE_STATE_UNFORMED && address - start < size;
}

/* We are on the list of modules. Its head is the one entry that lies in the kernel's image. */
static bool is_module_text(unsigned long address)
{
	const struct module *module;
	bool found = is_text_of(THIS_MODULE, address);

	rcu_read_lock_sched();
	list_for_each_entry_rcu(module, &THIS_MODULE->list, list, true)
		found |= is_vmalloc_addr(&module->list) && is_text_of(module, address);
	rcu_read_unlock_sched();
	return found;
}

bool sp_arch_is_kernel_text(unsigned long address)
{
	if (!IS_ALIGNED(address, sp_abi_sh.code_align))
		return false;
	return address - text_start < text_size ||
	       (is_vmalloc_addr((void *)address) && is_module_text(address));
}

struct pt_regs *sp_arch_irq_regs(void)
{
	return get_irq_regs();
}

void sp_arch_kernel_start(struct pt_regs *regs, struct sp_kernel_frame *frame,
			  struct sp_native *native)
{
	frame->pc = regs->pc;
	frame->sp = kernel_stack_pointer(regs);
	frame->regs = regs;
}

bool sp_arch_caller_regs(struct pt_regs *regs, unsigned long pc, const void *frame)
{
	regs->pc = pc;
	regs->regs[15] = (unsigned long)frame;
	return true;
}

enum sp_link sp_arch_kernel_link(const struct pt_regs *regs, unsigned long *ra)
{
	*ra = regs->pr;
	return SP_LINK_UNSURE;
}

enum sp_step sp_arch_native_step(struct sp_native *native, struct sp_kernel_frame *frame)
{
	return SP_STEP_FAILED;
}

bool sp_arch_chain_is_over(const struct sp_kernel_frame *frame)
{
	return false;
}

unsigned long sp_arch_task_stack_end(void)
{
	return (unsigned long)task_pt_regs(current);
}

bool sp_arch_kernel_stack(unsigned long address, struct sp_kernel_stack *stack)
{
	return false;
}

unsigned long sp_arch_kernel_return_address(unsigned long word)
{
	return word;
}

/* The kernel copies eight aligned bytes through a long, and so loses half of them. */
long sp_arch_copy_nofault(void *to, const void *from, size_t size)
{
	size_t at;

	for (at = 0; at < size; at += sizeof(long))
		if (copy_from_kernel_nofault(to + at, from + at, min(size - at, sizeof(long))))
			return -EFAULT;
	return 0;
}
