// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the allocations of one call site in stackprof.ko, in whatever task. The
 * kernel's own fault injection cannot: kvmalloc() survives a single failure.
 */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#define MAX_ALLOCATORS	16
#define SITE_LEN	128

static char *allocators[MAX_ALLOCATORS];
static int nr_allocators;
module_param_array(allocators, charp, &nr_allocators, 0);
MODULE_PARM_DESC(allocators, "functions that return NULL when memory is short");

static char site[SITE_LEN];
module_param_string(site, site, sizeof(site), 0600);
MODULE_PARM_DESC(site, "the return address whose calls fail, as a word of \"seen\"");

static unsigned int spare;
module_param(spare, uint, 0600);
MODULE_PARM_DESC(spare, "how many of them succeed first");

static unsigned int failed;
module_param(failed, uint, 0600);

static char seen[PAGE_SIZE - 1];
module_param_string(seen, seen, sizeof(seen), 0400);
MODULE_PARM_DESC(seen, "the sites that have allocated so far, as ADDRESS:ALLOCATOR");

/* Not one that lockdep knows: it takes a breakpoint for an NMI, but these cannot nest. */
static arch_spinlock_t lock = __ARCH_SPIN_LOCK_UNLOCKED;
static struct kprobe probes[MAX_ALLOCATORS];

static void *no_memory(void)
{
	return NULL;
}

static int on_call(struct kprobe *probe, struct pt_regs *regs)
{
	const unsigned long caller = regs_get_kernel_stack_nth(regs, 0);
	char name[SITE_LEN], *end;
	unsigned long flags;
	bool fails = false;

	if (caller < MODULES_VADDR)
		return 0;
	snprintf(name, sizeof(name), "%pS", (void *)caller);
	end = strstr(name, " [stackprof]");
	if (!end)
		return 0;
	end += scnprintf(end, name + sizeof(name) - end, ":%s ", probe->symbol_name);

	local_irq_save(flags);
	arch_spin_lock(&lock);
	if (!strstr(seen, name))
		strlcat(seen, name, sizeof(seen));
	end[-1] = '\0';
	if (sysfs_streq(name, site)) {
		fails = !spare;
		failed += fails;
		spare -= !fails;
	}
	arch_spin_unlock(&lock);
	local_irq_restore(flags);

	if (fails)
		instruction_pointer_set(regs, (unsigned long)no_memory);
	return fails;
}

/* Only a probe that has one of these may change the instruction pointer. */
static void after_call(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static void remove_probes(int count)
{
	while (count--)
		unregister_kprobe(&probes[count]);
}

static int __init no_memory_init(void)
{
	int err, i;

	for (i = 0; i < nr_allocators; i++) {
		probes[i].symbol_name = allocators[i];
		probes[i].pre_handler = on_call;
		probes[i].post_handler = after_call;
		err = register_kprobe(&probes[i]);
		if (err) {
			remove_probes(i);
			return err;
		}
	}
	return 0;
}

static void __exit no_memory_exit(void)
{
	remove_probes(nr_allocators);
}

module_init(no_memory_init);
module_exit(no_memory_exit);
MODULE_DESCRIPTION("Failing allocations for stackprof's tests");
MODULE_LICENSE("GPL");
