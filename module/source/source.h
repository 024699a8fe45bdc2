/* SPDX-License-Identifier: GPL-2.0 */
/* Sources decide when to sample. They find the run's settings in sp_run. */
#ifndef _STACKPROF_SOURCE_H
#define _STACKPROF_SOURCE_H

#include <linux/seq_file.h>

#include "uapi/stackprof.h"

#define SP_MIN_CLOCK_PERIOD	(NSEC_PER_SEC / STACKPROF_MAX_FREQUENCY)

/**
 * struct sp_source - one kind of source; the functions may sleep, and are optional
 * @name: of its event, if it has just one
 * @name_of: otherwise, the name of its nth event, or NULL past the last
 * @probe: 0 if this machine has the event. With @name_of, -ENOENT for another's
 * @min_period: least period that may be asked for
 * @defers: it takes samples through deferred.h
 * @start_cpu: for each sampled CPU, also when one comes online; it may run on another
 * @start: runs once the CPUs that are online have started
 * @stop: runs before they stop
 * @stop_cpu: for each CPU that started, which is no longer active by then
 */
struct sp_source {
	const char *name;
	const char *(*name_of)(unsigned int n);
	int (*probe)(const char *event);
	u64 min_period;
	bool defers;
	int (*start_cpu)(unsigned int cpu);
	int (*start)(const struct stackprof_start *request);
	void (*stop)(void);
	void (*stop_cpu)(unsigned int cpu);
};

extern const struct sp_source sp_source_clock, sp_source_counter, sp_source_timer;
extern const struct sp_source sp_source_offcpu, sp_source_calls, sp_source_trigger;

/* Fails with -ENOENT for an unknown event, and -EOPNOTSUPP for one that the machine lacks. */
const struct sp_source *sp_source_find(const char *event);

int sp_sources_show(struct seq_file *out, const void *data);

#endif /* _STACKPROF_SOURCE_H */
