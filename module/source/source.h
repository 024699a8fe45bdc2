/* SPDX-License-Identifier: GPL-2.0 */
/* Sources decide when to sample. One can serve many events, of many sessions, at once. */
#ifndef _STACKPROF_SOURCE_H
#define _STACKPROF_SOURCE_H

#include <linux/seq_file.h>

#include "module/sample/sample.h"

#define SP_MAX_PERIOD	(S64_MAX >> 16)

/**
 * struct sp_source - one kind of source; of the functions, only @start and @stop are needed
 * @name: of its event, if it has just one. A colon and an argument may follow it
 * @name_of: otherwise, the name of its nth event, or NULL past the last
 * @probe: 0 if this machine has the event. With @name_of, -ENOENT for another's
 * @min_period: least period that may be asked for
 * @unit: of its weights
 * @event_size: of its own structure that starts with a &struct sp_event
 * @cpu_size: likewise for &struct sp_event_cpu, or 0
 * @takes_argument: see @name
 * @defers: it takes samples through deferred.h
 * @writes_anywhere: it writes outside hard interrupts, so it needs a session to itself
 * @takes_late_probes: @add_probe also works once it has started
 * @init: for a new event; there is nothing to undo
 * @add_probe: its events sample only on the probes that a tool gives them
 * @drop_probes: undoes that, once it has stopped or if it never started
 * @start_cpu: for each sampled CPU, also when one comes online; it may run on another
 * @stop_cpu: for each CPU that started, which is no longer active by then
 * @start_here: on the CPU itself, in the interrupt that makes it active; it must not sleep
 * @stop_here: on the CPU itself, in the interrupt that makes it inactive; it must not sleep
 * @start: runs once the CPUs that are online have started
 * @stop: runs once all CPUs have stopped
 * @sweep: for STACKPROF_IOC_SWEEP, under the CPU hotplug lock
 */
struct sp_source {
	const char *name;
	const char *(*name_of)(unsigned int n);
	int (*probe)(const char *event);
	u64 min_period;
	enum stackprof_unit unit;
	size_t event_size;
	size_t cpu_size;
	bool takes_argument;
	bool defers;
	bool writes_anywhere;
	bool takes_late_probes;
	void (*init)(struct sp_event *event);
	int (*add_probe)(struct sp_event *event, const struct stackprof_probe *probe);
	void (*drop_probes)(struct sp_event *event);
	int (*start_cpu)(struct sp_event_cpu *cpu, unsigned int id);
	void (*stop_cpu)(struct sp_event_cpu *cpu, unsigned int id);
	void (*start_here)(struct sp_event_cpu *cpu);
	void (*stop_here)(struct sp_event_cpu *cpu);
	int (*start)(struct sp_event *event);
	void (*stop)(struct sp_event *event);
	void (*sweep)(struct sp_event *event);
};

extern const struct sp_source sp_source_clock, sp_source_counter, sp_source_timer;
extern const struct sp_source sp_source_offcpu, sp_source_calls, sp_source_trigger;
extern const struct sp_source sp_source_trace_event, sp_source_kprobe, sp_source_uprobe;
extern const struct sp_source sp_source_alloc, sp_source_alloc_calls;

/*
 * Fails with -ENOENT for an unknown event, -EOPNOTSUPP for one that the machine lacks, and
 * -ERANGE for a rate that is out of range. Sources of probes are unknown without @with_probes.
 */
const struct sp_source *sp_source_find(const struct stackprof_event *event, bool with_probes);

int sp_sources_show(struct seq_file *out, const void *data);

#endif /* _STACKPROF_SOURCE_H */
