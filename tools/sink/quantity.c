// SPDX-License-Identifier: GPL-2.0
#include "tools/sink/quantity.h"

bool event_is_allocation(const struct event *event)
{
	return !strcmp(event->name, EVENT_ALLOC) || !strcmp(event->name, EVENT_ALLOC_CALLS);
}

bool event_is_cpu_time(const struct metadata *metadata, const struct event *event)
{
	return event->unit == WEIGHT_NANOSECONDS && !event_has_waits(event) &&
	       (metadata->nr_events == 1 || !strcmp(event->name, "cpu-clock"));
}

static const char *name_of(const struct metadata *metadata, const struct event *event)
{
	if (event->wall)
		return "wall";
	if (event->off_cpu)
		return "off_cpu";
	if (event_is_allocation(event))
		return event->unit == WEIGHT_BYTES ? "alloc_space" : "alloc_objects";
	return event_is_cpu_time(metadata, event) ? "cpu" : event->name;
}

struct quantity quantity_of(const struct metadata *metadata, const struct event *event)
{
	const bool counted = event->unit != WEIGHT_NANOSECONDS && event->unit != WEIGHT_BYTES;

	return (struct quantity){ name_of(metadata, event),
				  counted ? "count" : weight_unit_name(event->unit) };
}

struct quantity quantity_of_period(const struct metadata *metadata, const struct event *event,
				   u64 *period)
{
	*period = event->off_cpu && !event->wall ? 1 : event->period;
	if (event->unit == WEIGHT_NANOSECONDS && !*period && event->frequency)
		*period = NSEC_PER_SEC / event->frequency;
	if (event_is_allocation(event))
		return (struct quantity){ "space", "bytes" };
	return quantity_of(metadata, event);
}
