// SPDX-License-Identifier: GPL-2.0
/* Fires stackprof's "trigger" event where a program asks for it; see trigger.h. */
#include <linux/kprobes.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <asm/irq_regs.h>

#include "module/base/compat.h"
#include "module/source/trigger.h"
#include "selftests/module/trigger.h"

#define MAX_PROBES	32
#define NAME_LEN	64
/* Long enough that the slowest guest gets on with its work between two interrupts. */
#define INTERVAL_NS	(500 * NSEC_PER_USEC)

struct probe {
	struct kprobe kprobe;
	struct trigger *trigger;
	char function[NAME_LEN];
};

struct trigger {
	struct trigger_aim *aim;
	struct hrtimer timer;
	/* Guards the probes, which stay until the device is closed. */
	struct mutex lock;
	unsigned int nr_probes;
	struct probe probes[MAX_PROBES];
};

static bool is_aimed(const struct trigger_aim *aim, unsigned int probe)
{
	return READ_ONCE(aim->armed) && aim->probe == probe &&
	       !strncmp(aim->comm, current->comm, sizeof(aim->comm));
}

static bool is_in_range(const struct trigger_aim *aim, unsigned long pc)
{
	return pc >= aim->start && pc < aim->end && (pc < aim->hole_start || pc >= aim->hole_end);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct trigger_aim *aim = container_of(timer, struct trigger, timer)->aim;
	struct pt_regs *regs = get_irq_regs();

	if (regs && user_mode(regs) && is_aimed(aim, 0) &&
	    is_in_range(aim, instruction_pointer(regs))) {
		sp_trigger_tick(regs);
		WRITE_ONCE(aim->armed, 0);
	}
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), INTERVAL_NS));
	return HRTIMER_RESTART;
}

static int on_probe(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct probe *probe = container_of(kprobe, struct probe, kprobe);
	struct trigger *trigger = probe->trigger;

	if (is_aimed(trigger->aim, probe - trigger->probes + 1)) {
		WRITE_ONCE(trigger->aim->armed, 0);
		sp_trigger_event(regs);
	}
	return 0;
}

static int find_or_add_probe(struct trigger *trigger, const char *function)
{
	struct probe *probe = trigger->probes;
	int err;

	for (; probe < trigger->probes + trigger->nr_probes; probe++)
		if (!strcmp(probe->function, function))
			return probe - trigger->probes + 1;
	if (trigger->nr_probes == MAX_PROBES)
		return -ENOSPC;

	*probe = (struct probe) { .kprobe.pre_handler = on_probe, .trigger = trigger };
	strscpy(probe->function, function, sizeof(probe->function));
	probe->kprobe.symbol_name = probe->function;
	err = register_kprobe(&probe->kprobe);
	return err ?: ++trigger->nr_probes;
}

static long trigger_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct trigger *trigger = file->private_data;
	char function[NAME_LEN] = {};
	int number;

	if (command != TRIGGER_PROBE)
		return -ENOTTY;
	if (strncpy_from_user(function, (const char __user *)argument, sizeof(function) - 1) < 0)
		return -EFAULT;

	mutex_lock(&trigger->lock);
	number = find_or_add_probe(trigger, function);
	mutex_unlock(&trigger->lock);
	return number;
}

static int trigger_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct trigger *trigger = file->private_data;

	return remap_vmalloc_range(vma, trigger->aim, vma->vm_pgoff);
}

static int trigger_open(struct inode *inode, struct file *file)
{
	struct trigger *trigger = kzalloc(sizeof(*trigger), GFP_KERNEL);

	if (trigger)
		trigger->aim = vmalloc_user(PAGE_SIZE);
	if (!trigger || !trigger->aim) {
		kfree(trigger);
		return -ENOMEM;
	}
	mutex_init(&trigger->lock);
	hrtimer_setup(&trigger->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&trigger->timer, INTERVAL_NS, HRTIMER_MODE_REL_PINNED_HARD);
	file->private_data = trigger;
	return 0;
}

static int trigger_release(struct inode *inode, struct file *file)
{
	struct trigger *trigger = file->private_data;
	struct kprobe *kprobes[MAX_PROBES];
	unsigned int i;

	hrtimer_cancel(&trigger->timer);
	for (i = 0; i < trigger->nr_probes; i++)
		kprobes[i] = &trigger->probes[i].kprobe;
	unregister_kprobes(kprobes, trigger->nr_probes);
	vfree(trigger->aim);
	kfree(trigger);
	return 0;
}

static const struct file_operations trigger_fops = {
	.owner = THIS_MODULE,
	.open = trigger_open,
	.release = trigger_release,
	.unlocked_ioctl = trigger_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = trigger_mmap,
};

static struct miscdevice trigger_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &trigger_fops,
};

static int __init trigger_init(void)
{
	int err = misc_register(&trigger_device);

	sp_trigger_offer(!err);
	return err;
}

static void __exit trigger_exit(void)
{
	sp_trigger_offer(false);
	misc_deregister(&trigger_device);
}

module_init(trigger_init);
module_exit(trigger_exit);

MODULE_DESCRIPTION("Samples at chosen points, for testing stackprof");
MODULE_LICENSE("GPL");
