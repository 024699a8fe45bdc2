/* SPDX-License-Identifier: GPL-2.0 */
/* A module that spins in the function SPIN when its parameter is written. */
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/sched.h>

static int SPIN(const char *value, const struct kernel_param *parameter)
{
	unsigned long seen = jiffies;
	int i, ticks = 0;

	/* Ticks that were really taken: an emulator on a busy host skips many. */
	while (ticks < HZ / 2) {
		ticks += time_after(jiffies, seen);
		seen = jiffies;
		for (i = 0; i < 100000; i++)
			barrier();
		cond_resched();
	}
	return 0;
}

module_param_call(spin, SPIN, NULL, NULL, 0200);

MODULE_DESCRIPTION("Something to name in a module");
MODULE_LICENSE("GPL");
