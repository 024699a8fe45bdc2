// SPDX-License-Identifier: GPL-2.0
/* The counted events, each of which is a perf counter on every CPU. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/workqueue.h>

#include "module/arch/arch.h"
#include "module/source/source.h"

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
 * @cpu: the event's state
 * @perf: or NULL
 * @overflowed_at: time of the last overflow
 * @interval: time between the last two overflows that perf did not come between
 * @throttled: perf stopped the counter at the last overflow
 */
struct counter {
	struct sp_event_cpu cpu;
	struct perf_event *perf;
	u64 overflowed_at;
	u64 interval;
	bool throttled;
};

/**
 * struct counters - an event that is counted
 * @event: as any other
 * @wanted: CPUs that need a new counter
 * @renewal: gives them one
 * @renewal_lock: for the counters' coming and going
 * @counting_lock: guards @counting
 * @counting: @renewal may be queued
 *
 * A software counter takes the CPU hotplug lock to come and to go, so neither can
 * happen in a hotplug callback. That only asks, and a worker does it. The counter
 * of a CPU that is offline is detached, and harmless until it is replaced.
 */
struct counters {
	struct sp_event event;
	struct cpumask wanted;
	struct work_struct renewal;
	struct mutex renewal_lock;	/* nests outside the CPU hotplug lock */
	spinlock_t counting_lock;	/* nests inside it */
	bool counting;
};

static struct counters *counters_of(struct sp_event *event)
{
	return container_of(event, struct counters, event);
}

static struct counter *counter_on(const struct sp_event *event, unsigned int id)
{
	return container_of(per_cpu_ptr(event->cpus, id), struct counter, cpu);
}

/*
 * perf stops a counter that overflows too often until the kernel's next tick, and tells
 * no handler. Returns how many overflows that cost, had they kept their pace.
 */
static u64 missed_overflows(struct counter *counter, const struct perf_event *event)
{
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
	struct counter *counter = event->overflow_handler_context;
	struct sp_event_cpu *cpu = &counter->cpu;
	const u64 missed = is_software_event(event) ? 0 : missed_overflows(counter, event);

	if (unlikely(missed) && cpu->active && sp_target_was_interrupted(&cpu->sampler->target))
		local64_add(missed, &cpu->throttled);
	sp_defer_event(cpu, regs, (1 + missed) * data->period);
}

static int create(struct counter *counter, unsigned int id, struct perf_event_attr *attr)
{
	struct perf_event *event;

	attr->size = sizeof(*attr);
	attr->pinned = 1;
	counter->overflowed_at = local_clock();
	counter->throttled = false;
	event = perf_event_create_kernel_counter(attr, id, NULL, on_overflow, counter);
	if (IS_ERR(event))
		return PTR_ERR(event);

	/* A pinned counter that found no free hardware would stay silent for ever. */
	if (READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR) {
		perf_event_release_kernel(event);
		return -EBUSY;
	}
	counter->perf = event;
	return 0;
}

static void stop_counter(struct counter *counter)
{
	if (counter->perf)
		perf_event_release_kernel(counter->perf);
	counter->perf = NULL;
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

static int renew_counter(const struct sp_event *event, unsigned int id)
{
	const struct stackprof_event *request = event->request;
	struct perf_event_attr attr = {
		.freq = !request->period,
		.sample_period = request->period ?: request->frequency,
	};
	int err;

	stop_counter(counter_on(event, id));
	err = parse_event(request->name, &attr) ?: create(counter_on(event, id), id, &attr);
	/* It has gone offline again, and will ask anew when it is back. */
	return err == -ENODEV ? 0 : err;
}

static int renew_counters(struct counters *counters)
{
	unsigned int id;
	int err = 0;

	mutex_lock(&counters->renewal_lock);
	for_each_possible_cpu(id)
		if (cpumask_test_and_clear_cpu(id, &counters->wanted))
			err = renew_counter(&counters->event, id) ?: err;
	mutex_unlock(&counters->renewal_lock);
	return err;
}

static void renew_later(struct work_struct *work)
{
	int err = renew_counters(container_of(work, struct counters, renewal));

	if (err)
		pr_warn("cannot sample a CPU that came online: %pe\n", ERR_PTR(err));
}

static int ask_for_counter(struct sp_event_cpu *cpu, unsigned int id)
{
	struct counters *counters = counters_of(cpu->event);

	spin_lock(&counters->counting_lock);
	cpumask_set_cpu(id, &counters->wanted);
	if (counters->counting)
		schedule_work(&counters->renewal);
	spin_unlock(&counters->counting_lock);
	return 0;
}

static void withdraw_request(struct sp_event_cpu *cpu, unsigned int id)
{
	cpumask_clear_cpu(id, &counters_of(cpu->event)->wanted);
}

static void set_counting(struct counters *counters, bool on)
{
	spin_lock(&counters->counting_lock);
	counters->counting = on;
	spin_unlock(&counters->counting_lock);
}

static void stop_counters(struct sp_event *event)
{
	unsigned int id;

	set_counting(counters_of(event), false);
	cancel_work_sync(&counters_of(event)->renewal);
	for_each_possible_cpu(id)
		stop_counter(counter_on(event, id));
}

static int start_counters(struct sp_event *event)
{
	int err;

	set_counting(counters_of(event), true);
	err = renew_counters(counters_of(event));
	if (err)
		stop_counters(event);
	return err;
}

static void init_counters(struct sp_event *event)
{
	struct counters *counters = counters_of(event);

	INIT_WORK(&counters->renewal, renew_later);
	mutex_init(&counters->renewal_lock);
	spin_lock_init(&counters->counting_lock);
}

const struct sp_source sp_source_counter = {
	.name_of = name_of,
	.probe = probe_counter,
	.event_size = sizeof(struct counters),
	.cpu_size = sizeof(struct counter),
	.defers = true,
	.init = init_counters,
	.start_cpu = ask_for_counter,
	.start = start_counters,
	.stop_cpu = withdraw_request,
	.stop = stop_counters,
};
