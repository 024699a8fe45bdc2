// SPDX-License-Identifier: GPL-2.0
/* The counted events, each of which is a perf counter on every CPU. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/workqueue.h>

#include "module/arch/arch.h"
#include "module/run.h"
#include "module/source/source.h"
#include "module/target.h"

/* perf's private mark, in hw.interrupts, on a counter that it is about to throttle. */
#define PERF_THROTTLED	U64_MAX

struct named_event {
	const char *name;
	u32 type;
	u64 config;
};

static const struct named_event named_events[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
};

/**
 * struct counter - one CPU's
 * @event: or NULL
 * @overflowed_at: time of the last overflow
 * @interval: time between the last two overflows that perf did not come between
 * @throttled: perf stopped the counter at the last overflow
 */
struct counter {
	struct perf_event *event;
	u64 overflowed_at;
	u64 interval;
	bool throttled;
};

static DEFINE_PER_CPU(struct counter, counters);

/*
 * perf stops a counter that overflows too often until the kernel's next tick, and tells
 * no handler. Returns how many overflows that cost, had they kept their pace.
 */
static u64 missed_overflows(const struct perf_event *event)
{
	struct counter *counter = this_cpu_ptr(&counters);
	const u64 now = local_clock(), elapsed = now - counter->overflowed_at;
	const u64 interval = counter->interval;
	u64 missed = 0;

	if (likely(!counter->throttled))
		counter->interval = elapsed ?: 1;
	else if (elapsed > interval)
		missed = DIV64_U64_ROUND_CLOSEST(min_t(u64, elapsed - interval, TICK_NSEC),
						 interval);
	counter->overflowed_at = now;
	counter->throttled = event->hw.interrupts == PERF_THROTTLED;
	return missed;
}

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const u64 missed = is_software_event(event) ? 0 : missed_overflows(event);

	if (unlikely(missed) && sp_target_was_interrupted())
		local64_add(missed, &this_cpu_ptr(sp_run.cpus)->throttled);
	sp_defer_event(regs, (1 + missed) * data->period);
}

static int create(unsigned int cpu, struct perf_event_attr *attr)
{
	struct perf_event *event;

	attr->size = sizeof(*attr);
	attr->pinned = 1;
	per_cpu(counters, cpu) = (struct counter) { .overflowed_at = local_clock() };
	event = perf_event_create_kernel_counter(attr, cpu, NULL, on_overflow, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);

	/* A pinned counter that found no free hardware would stay silent for ever. */
	if (READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR) {
		perf_event_release_kernel(event);
		return -EBUSY;
	}
	per_cpu(counters, cpu).event = event;
	return 0;
}

static void stop_counter(unsigned int cpu)
{
	struct counter *counter = per_cpu_ptr(&counters, cpu);

	if (counter->event)
		perf_event_release_kernel(counter->event);
	counter->event = NULL;
}

static const char *name_of(unsigned int n)
{
	return n < ARRAY_SIZE(named_events) ? named_events[n].name : NULL;
}

static int parse_event(const char *name, struct perf_event_attr *attr)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(named_events); i++) {
		if (!strcmp(name, named_events[i].name)) {
			attr->type = named_events[i].type;
			attr->config = named_events[i].config;
			return 0;
		}
	}
	attr->type = PERF_TYPE_RAW;
	return name[0] == 'r' && !kstrtou64(name + 1, 16, &attr->config) ? 0 : -ENOENT;
}

static int probe_counter(const char *name)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = S32_MAX,
		.disabled = 1,
	};
	struct perf_event *event;

	if (parse_event(name, &attr))
		return -ENOENT;
	/* The user part of a sample needs an interrupt at once. */
	if (!arch_irq_work_has_interrupt() ||
	    (attr.type != PERF_TYPE_SOFTWARE && !SP_COUNTERS_GIVE_REGS))
		return -EOPNOTSUPP;

	event = perf_event_create_kernel_counter(&attr, cpumask_first(cpu_online_mask), NULL,
						 on_overflow, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOMEM ? -ENOMEM : -EOPNOTSUPP;
	perf_event_release_kernel(event);
	return 0;
}

static int renew_counter(unsigned int cpu)
{
	const struct stackprof_settings *settings = &sp_run.settings;
	struct perf_event_attr attr = {
		.freq = !settings->period,
		.sample_period = settings->period ?: settings->frequency,
	};
	int err;

	stop_counter(cpu);
	err = parse_event(settings->event, &attr) ?: create(cpu, &attr);
	/* It has gone offline again, and will ask anew when it is back. */
	return err == -ENODEV ? 0 : err;
}

/*
 * A software counter takes the CPU hotplug lock to come and to go, so neither can
 * happen in a hotplug callback. That only asks, and a worker does it. The counter
 * of a CPU that is offline is detached, and harmless until it is replaced.
 */
static struct cpumask needs_counter;
static DEFINE_MUTEX(renewal_lock);
static DEFINE_SPINLOCK(counting_lock);
static bool counting;

static int renew_counters(void)
{
	unsigned int cpu;
	int err = 0;

	mutex_lock(&renewal_lock);
	for_each_possible_cpu(cpu)
		if (cpumask_test_and_clear_cpu(cpu, &needs_counter))
			err = renew_counter(cpu) ?: err;
	mutex_unlock(&renewal_lock);
	return err;
}

static void renew_later(struct work_struct *work)
{
	int err = renew_counters();

	if (err)
		pr_warn("cannot sample a CPU that came online: %pe\n", ERR_PTR(err));
}

static DECLARE_WORK(renewal, renew_later);

static int ask_for_counter(unsigned int cpu)
{
	spin_lock(&counting_lock);
	cpumask_set_cpu(cpu, &needs_counter);
	if (counting)
		schedule_work(&renewal);
	spin_unlock(&counting_lock);
	return 0;
}

static void withdraw_request(unsigned int cpu)
{
	cpumask_clear_cpu(cpu, &needs_counter);
}

static void set_counting(bool on)
{
	spin_lock(&counting_lock);
	counting = on;
	spin_unlock(&counting_lock);
}

static void stop_counters(void)
{
	unsigned int cpu;

	set_counting(false);
	cancel_work_sync(&renewal);
	for_each_possible_cpu(cpu)
		stop_counter(cpu);
}

static int start_counters(const struct stackprof_start *request)
{
	int err;

	set_counting(true);
	err = renew_counters();
	if (err)
		stop_counters();
	return err;
}

const struct sp_source sp_source_counter = {
	.name_of = name_of,
	.probe = probe_counter,
	.defers = true,
	.start_cpu = ask_for_counter,
	.start = start_counters,
	.stop = stop_counters,
	.stop_cpu = withdraw_request,
};
