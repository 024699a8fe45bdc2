// SPDX-License-Identifier: GPL-2.0
/*
 * Fires the "trigger" event in known_a > known_b > known_c > known_spin. Writing a word
 * to /sys/module/known_chain/parameters/run does that once, from the context named.
 */
#include <linux/interrupt.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/objtool.h>
#include <asm/irq_regs.h>

#include "module/base/compat.h"
#include "module/source/trigger.h"

#define INTERVAL_NS	NSEC_PER_MSEC

/* Stops a call from becoming a jump, and equal functions from becoming one. */
#define keep_frame()	({ asm volatile("" :: "i"(__LINE__) : "memory"); })

static struct hrtimer timer;
/* Not a bool: with UBSAN, gcc 12 drops the loads of one from a loop. */
static int armed;
static bool spoil_frame_pointer;

static noinline __noclone void known_spin(void)
{
	WRITE_ONCE(armed, 1);
	while (READ_ONCE(armed))
		;
}

/* Some of x86's assembly keeps data in rbp. */
static void take_sample(struct pt_regs *regs)
{
#ifdef CONFIG_X86_64
	const unsigned long bp = regs->bp;

	if (spoil_frame_pointer)
		regs->bp = 0x1234;
	sp_trigger_tick(regs);
	regs->bp = bp;
#else
	sp_trigger_tick(regs);
#endif
}

/* The loop may have been preempted, or have a softirq on top of it. */
static enum hrtimer_restart on_timer(struct hrtimer *unused)
{
	static char name[KSYM_SYMBOL_LEN];
	struct pt_regs *regs = get_irq_regs();

	if (regs && READ_ONCE(armed)) {
		sprint_symbol_no_offset(name, instruction_pointer(regs));
		if (strstarts(name, "known_spin")) {
			take_sample(regs);
			WRITE_ONCE(armed, 0);
		}
	}
	hrtimer_set_expires(&timer, ktime_add_ns(ktime_get(), INTERVAL_NS));
	return HRTIMER_RESTART;
}

static noinline __noclone void known_c(void)
{
	known_spin();
	keep_frame();
}

static noinline __noclone void known_b(void)
{
	known_c();
	keep_frame();
}

static noinline __noclone void known_a(void)
{
	known_b();
	keep_frame();
}

static noinline __noclone void from_task(void)
{
	known_a();
	keep_frame();
}

/* objtool leaves this one alone, so it has no ORC data. */
static noinline __noclone void without_orc(void)
{
	known_a();
	keep_frame();
}

STACK_FRAME_NON_STANDARD(without_orc);

static noinline __noclone void across_gap(void)
{
	without_orc();
	keep_frame();
}

static noinline __noclone void from_softirq(struct tasklet_struct *tasklet)
{
	known_a();
	keep_frame();
}

static void run_softirq(void)
{
	struct tasklet_struct tasklet;

	tasklet_setup(&tasklet, from_softirq);
	local_bh_disable();
	tasklet_schedule(&tasklet);
	local_bh_enable();
	tasklet_kill(&tasklet);
}

static noinline __noclone void probed(void)
{
	keep_frame();
}

static noinline __noclone int from_kprobe(struct kprobe *probe, struct pt_regs *regs)
{
	/* On some architectures no timer can interrupt a probe's handler. */
	if (!irqs_disabled())
		known_a();
	keep_frame();
	return 0;
}

static noinline __noclone void hit_probe(void)
{
	probed();
	keep_frame();
}

static struct kprobe probe = { .addr = (kprobe_opcode_t *)probed, .pre_handler = from_kprobe };
static bool has_probe;

static noinline __noclone int known_run(const char *context, const struct kernel_param *parameter)
{
	int err = 0;

	if (sysfs_streq(context, "kprobe"))
		has_probe = has_probe || !register_kprobe(&probe);

	spoil_frame_pointer = sysfs_streq(context, "spoilt");
	migrate_disable();
	hrtimer_start(&timer, INTERVAL_NS, HRTIMER_MODE_REL_PINNED_HARD);
	if (sysfs_streq(context, "task") || spoil_frame_pointer)
		from_task();
	else if (sysfs_streq(context, "gap"))
		across_gap();
	else if (sysfs_streq(context, "softirq"))
		run_softirq();
	else if (sysfs_streq(context, "kprobe") && has_probe)
		hit_probe();
	else
		err = -EINVAL;
	hrtimer_cancel(&timer);
	migrate_enable();
	return err;
}

static const struct kernel_param_ops run_ops = { .set = known_run };
module_param_cb(run, &run_ops, NULL, 0200);

static int __init known_init(void)
{
	hrtimer_setup(&timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static void __exit known_exit(void)
{
	if (has_probe)
		unregister_kprobe(&probe);
}

module_init(known_init);
module_exit(known_exit);

MODULE_DESCRIPTION("A known kernel call chain, for testing stackprof");
MODULE_LICENSE("GPL");
