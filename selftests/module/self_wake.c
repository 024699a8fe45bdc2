// SPDX-License-Identifier: GPL-2.0
/* Loading it wakes the current task. That wakeup alone takes no lock, and leaves interrupts on. */
#include <linux/module.h>
#include <linux/sched.h>

static int __init self_wake_init(void)
{
	set_current_state(TASK_INTERRUPTIBLE);
	return wake_up_process(current) ? 0 : -EIO;
}

static void __exit self_wake_exit(void)
{
}

module_init(self_wake_init);
module_exit(self_wake_exit);
MODULE_DESCRIPTION("Wakes a task that is running, for stackprof's tests");
MODULE_LICENSE("GPL");
