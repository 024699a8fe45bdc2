/* SPDX-License-Identifier: GPL-2.0 */
/* What pprof's readers and the stores call the weights of each event. */
#ifndef _STACKPROF_QUANTITY_H
#define _STACKPROF_QUANTITY_H

#include "tools/model/metadata.h"

struct quantity {
	const char *name;
	const char *unit;
};

#define QUANTITY_SAMPLES	((struct quantity){ "samples", "count" })

/* Whether it is one of the two events of --alloc. */
bool event_is_allocation(const struct event *event);

/* Whether the weights are time on a CPU, and no other event of @metadata has that name. */
bool event_is_cpu_time(const struct metadata *metadata, const struct event *event);

struct quantity quantity_of(const struct metadata *metadata, const struct event *event);

/* What passes between two samples. Sets @period to how much of it, or to 0. */
struct quantity quantity_of_period(const struct metadata *metadata, const struct event *event,
				   u64 *period);

#endif /* _STACKPROF_QUANTITY_H */
