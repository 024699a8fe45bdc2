// SPDX-License-Identifier: GPL-2.0
/*
 * A counter for machines that have none. The raw event 0x5350 overflows on CPU 1
 * in a real NMI, which CPU 0 sends every millisecond.
 */
#include <linux/kthread.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#define RAW_EVENT	0x5350
#define SENDER		0
#define RECEIVER	1
#define INTERVAL_US	1000
#define PERIOD		1000

static DEFINE_PER_CPU(struct perf_event *, counter);
static struct task_struct *sender;
static atomic_t in_flight;
static unsigned long counted;
module_param(counted, ulong, 0400);
/* Cleared to end the count while the session is still sampling. */
static bool counting = true;
module_param(counting, bool, 0600);

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	struct perf_event *event = this_cpu_read(counter);
	struct perf_sample_data data;

	if (smp_processor_id() != RECEIVER || !atomic_xchg(&in_flight, 0))
		return NMI_DONE;
	if (event && READ_ONCE(counting)) {
		counted += PERIOD;
		perf_sample_data_init(&data, 0, PERIOD);
		event->overflow_handler(event, &data, regs);
	}
	return NMI_HANDLED;
}

static int send_nmis(void *unused)
{
	while (!kthread_should_stop() || atomic_read(&in_flight)) {
		if (!kthread_should_stop() && !atomic_xchg(&in_flight, 1))
			apic->send_IPI_mask(cpumask_of(RECEIVER), NMI_VECTOR);
		usleep_range(INTERVAL_US, INTERVAL_US + 100);
	}
	return 0;
}

static int counter_init(struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_RAW && event->attr.config == RAW_EVENT ? 0 : -ENOENT;
}

static int counter_add(struct perf_event *event, int flags)
{
	this_cpu_write(counter, event);
	return 0;
}

static void counter_del(struct perf_event *event, int flags)
{
	this_cpu_write(counter, NULL);
}

static void counter_ignore(struct perf_event *event, int flags)
{
}

static void counter_read(struct perf_event *event)
{
}

static struct pmu pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_invalid_context,
	.event_init = counter_init,
	.add = counter_add,
	.del = counter_del,
	.start = counter_ignore,
	.stop = counter_ignore,
	.read = counter_read,
};

static int __init nmi_counter_init(void)
{
	int err;

	if (!cpu_online(SENDER) || !cpu_online(RECEIVER))
		return -ENODEV;
	err = perf_pmu_register(&pmu, KBUILD_MODNAME, -1);
	if (err)
		return err;
	err = register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
	if (err)
		goto unregister_pmu;

	sender = kthread_run_on_cpu(send_nmis, NULL, SENDER, "nmi_counter/%u");
	if (!IS_ERR(sender))
		return 0;
	err = PTR_ERR(sender);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
unregister_pmu:
	perf_pmu_unregister(&pmu);
	return err;
}

static void __exit nmi_counter_exit(void)
{
	kthread_stop(sender);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	perf_pmu_unregister(&pmu);
}

module_init(nmi_counter_init);
module_exit(nmi_counter_exit);

MODULE_DESCRIPTION("A perf counter that overflows in NMIs, for testing stackprof");
MODULE_LICENSE("GPL");
