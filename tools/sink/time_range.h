/* SPDX-License-Identifier: GPL-2.0 */
/* What --time selects. */
#ifndef _STACKPROF_TIME_RANGE_H
#define _STACKPROF_TIME_RANGE_H

#include "tools/base/cli.h"
#include "tools/model/metadata.h"

enum bound_kind {
	BOUND_OPEN,
	BOUND_SECONDS,		/* on the samples' clock */
	BOUND_PLUS,		/* after the first sample, or after a wall-clock start */
	BOUND_TIME_OF_DAY,	/* @value is that time on some day */
	BOUND_DATE,
};

/* @value is in nanoseconds; for the last two kinds, since 1970. @is_local: it named no zone. */
struct time_bound {
	enum bound_kind kind;
	u64 value;
	bool is_local;
};

/* Start from all zeros. @from and @to are on the samples' clock, once it is anchored. */
struct time_range {
	struct time_bound bounds[2];
	u64 from;
	u64 to;
};

/* For &cli_option.parse: "FROM,TO" into a struct time_range. */
bool cli_time_range(const struct cli_option *option, const char *text, GError **error);

/* Call at the first sample, whose time is @first. @last_start is as in &struct input. */
bool time_range_anchor(struct time_range *range, const struct metadata *metadata, u64 first,
		       u64 last_start, GError **error);

#endif /* _STACKPROF_TIME_RANGE_H */
