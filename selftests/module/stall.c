// SPDX-License-Identifier: GPL-2.0
/* Now and then holds a CPU in the middle of a sample, as a hypervisor or firmware may. */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#define STALL_MS	40
/* Odd, so that four stalls meet each of the four ticks that the governor bills as one. */
#define SAMPLES_PER_STALL	161

static unsigned int samples, stalls;
module_param(stalls, uint, 0400);

static int on_sample(struct kprobe *probe, struct pt_regs *regs)
{
	if (++samples % SAMPLES_PER_STALL == 0) {
		mdelay(STALL_MS);
		stalls++;
	}
	return 0;
}

static struct kprobe probe = {
	.symbol_name = "stackprof:sp_walk_current",
	.pre_handler = on_sample,
};

static int __init stall_init(void)
{
	return register_kprobe(&probe);
}

static void __exit stall_exit(void)
{
	unregister_kprobe(&probe);
}

module_init(stall_init);
module_exit(stall_exit);

MODULE_DESCRIPTION("Stalls inside samples, for testing stackprof");
MODULE_LICENSE("GPL");
