/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_METADATA_H
#define _STACKPROF_METADATA_H

#include <glib.h>

#include "tools/base/base.h"
#include "uapi/stackprof.h"

#define EVENT_OFF_CPU	"off-cpu"
#define EVENT_WALL	"wall"
#define EVENT_CALLS	"calls"
/* The bytes that were asked of an allocator, and the calls that asked. */
#define EVENT_ALLOC	"alloc"
#define EVENT_ALLOC_CALLS "alloc-calls"
/* The key of a note: a sentence on the events that a report leaves out. */
#define OTHER_EVENTS	"other events"
#define MAX_EVENTS	STACKPROF_MAX_EVENTS

enum weight_unit {
	WEIGHT_NANOSECONDS,
	WEIGHT_EVENTS,
	WEIGHT_CALLS,
	WEIGHT_HITS,
	WEIGHT_BYTES,
	NR_WEIGHT_UNITS
};

/**
 * struct event - what was sampled on
 * @name: as it was asked for
 * @unit: of the samples' weights
 * @off_cpu: the weights are time spent waiting
 * @frequency: samples a second, or 0
 * @period: events a sample, or 0
 * @wall: the weights are time, spent running or else as the samples' flags say
 * @misses_blocked: waits counted only as they ended, so a thread that never woke is missing
 */
struct event {
	const char *name;
	enum weight_unit unit;
	bool off_cpu;
	u32 frequency;
	u64 period;
	bool wall;
	bool misses_blocked;
};

static inline bool event_has_waits(const struct event *event)
{
	return event->off_cpu || event->wall;
}

/* Whether its weights are calls, hits or bytes, which reports show in place of samples. */
static inline bool event_is_tallied(const struct event *event)
{
	return event->unit != WEIGHT_NANOSECONDS && event->unit != WEIGHT_EVENTS;
}

/* Whether it is that of stackprof count, whose samples are a function and its caller. */
static inline bool event_is_call_count(const struct event *event)
{
	return !strcmp(event->name, EVENT_CALLS);
}

/* Whether their weights can be added up. */
static inline bool events_share_unit(const struct event *a, const struct event *b)
{
	return a->unit == b->unit && a->off_cpu == b->off_cpu && a->wall == b->wall;
}

/**
 * struct metadata - what was measured, where and when; start from all zeros
 * @events: each sample gives its place in these
 * @nr_events: at least one, once there is a sample
 * @start: wall-clock time in nanoseconds since 1970, or 0
 * @origin: what the samples' clock read at @start, or 0
 * @notes: strings by key; reports show "command", "host", "kernel" and "architecture"
 * @tags: those that hold for all samples; see tags.h
 */
struct metadata {
	struct event events[MAX_EVENTS];
	u32 nr_events;
	u64 start;
	u64 origin;
	GTree *notes;
	GTree *tags;
};

/* "nanoseconds", "events", "calls", "hits" or "bytes". */
const char *weight_unit_name(enum weight_unit unit);

void metadata_set(struct metadata *metadata, const char *key, const char *value);

/* NULL if there is no such note. */
const char *metadata_get(const struct metadata *metadata, const char *key);

/* NULL if it is not known, or if the note only counts the hosts of merged files. */
const char *metadata_host(const struct metadata *metadata);

/* Sets the start to now, and the notes for this machine and for @command, which may be NULL. */
void metadata_stamp(struct metadata *metadata, char *const *command);

/* Call with the time of the first sample, which stands in for an origin that is not known. */
void metadata_anchor(struct metadata *metadata, u64 first_time);

bool metadata_has_waits(const struct metadata *metadata);

/* Each adds a copy of @event, for which there must be room. */
void metadata_add_event(struct metadata *metadata, const struct event *event);
void metadata_add_source(struct metadata *metadata, const struct stackprof_event *event);

/* A new string: the names of the events, with commas between. */
char *metadata_list_events(const struct metadata *metadata);

/* Drops all events but that one. */
void metadata_keep_event(struct metadata *metadata, u32 index);

void metadata_clear(struct metadata *metadata);

#endif /* _STACKPROF_METADATA_H */
