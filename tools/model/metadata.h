/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_METADATA_H
#define _STACKPROF_METADATA_H

#include <glib.h>

#include "tools/base/base.h"
#include "uapi/stackprof.h"

#define EVENT_OFF_CPU	"off-cpu"
#define EVENT_CALLS	"calls"

enum weight_unit {
	WEIGHT_NANOSECONDS,
	WEIGHT_EVENTS,
	WEIGHT_CALLS,
	NR_WEIGHT_UNITS
};

/**
 * struct metadata - what was measured, where and when; start from all zeros
 * @event: name of the source
 * @unit: of the samples' weights
 * @off_cpu: the weights are time spent waiting
 * @frequency: samples a second, or 0
 * @period: events a sample, or 0
 * @start: wall-clock time in nanoseconds since 1970, or 0
 * @notes: strings by key; reports show "command", "host", "kernel" and "architecture"
 */
struct metadata {
	char event[STACKPROF_EVENT_LEN];
	enum weight_unit unit;
	bool off_cpu;
	u32 frequency;
	u64 period;
	u64 start;
	GTree *notes;
};

/* "nanoseconds", "events" or "calls". */
const char *weight_unit_name(enum weight_unit unit);

void metadata_set(struct metadata *metadata, const char *key, const char *value);

/* NULL if there is no such note. */
const char *metadata_get(const struct metadata *metadata, const char *key);

/* Sets the start to now, and the notes for this machine and for @command, which may be NULL. */
void metadata_stamp(struct metadata *metadata, char *const *command);

/* Sets the event, its unit and its rate. */
void metadata_set_source(struct metadata *metadata, const struct stackprof_settings *settings);

void metadata_clear(struct metadata *metadata);

#endif /* _STACKPROF_METADATA_H */
