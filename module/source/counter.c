// SPDX-License-Identifier: GPL-2.0
/* Sources that are a perf counter on each CPU: "cpu-clock", and the counted events. */
#include <linux/cpu.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>

#include "module/arch/arch.h"
#include "module/sample.h"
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

struct counter {
	struct perf_event *event;
	u64 throttled_at;
};

static DEFINE_PER_CPU(struct counter, counters);

static void on_clock(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct counter *counter = this_cpu_ptr(&counters);
	u64 weight = event->hw.sample_period;

	/* perf leaves out ticks without telling; the next one stands for them. */
	if (unlikely(counter->throttled_at)) {
		weight = max(weight, local_clock() - counter->throttled_at);
		counter->throttled_at = 0;
	}
	if (unlikely(event->hw.interrupts == PERF_THROTTLED) && !is_idle_task(current))
		counter->throttled_at = local_clock();

	/* perf rearms its timer from this once we return. Stopping it here can freeze the CPU. */
	event->hw.sample_period = sp_sample_tick(regs, weight);
}

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	sp_sample_event(regs, data->period);
}

static int create(unsigned int cpu, struct perf_event_attr *attr, perf_overflow_handler_t handler)
{
	struct perf_event *event;

	attr->size = sizeof(*attr);
	attr->pinned = 1;
	per_cpu(counters, cpu).throttled_at = 0;
	event = perf_event_create_kernel_counter(attr, cpu, NULL, handler, NULL);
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
	perf_event_release_kernel(per_cpu(counters, cpu).event);
}

static int start_clock(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = sp_run.period,
	};

	return create(cpu, &attr, on_clock);
}

const struct sp_source sp_source_clock = {
	.name = "cpu-clock",
	.min_period = SP_MIN_CLOCK_PERIOD,
	.start_cpu = start_clock,
	.stop_cpu = stop_counter,
};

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

	cpus_read_lock();
	event = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL, on_overflow,
						 NULL);
	cpus_read_unlock();
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOMEM ? -ENOMEM : -EOPNOTSUPP;
	perf_event_release_kernel(event);
	return 0;
}

static int start_counter(unsigned int cpu)
{
	const struct stackprof_settings *settings = &sp_run.settings;
	struct perf_event_attr attr = {
		.freq = !settings->period,
		.sample_period = settings->period ?: settings->frequency,
	};

	return parse_event(settings->event, &attr) ?: create(cpu, &attr, on_overflow);
}

const struct sp_source sp_source_counter = {
	.name_of = name_of,
	.probe = probe_counter,
	.start_cpu = start_counter,
	.stop_cpu = stop_counter,
};
