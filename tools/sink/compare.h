/* SPDX-License-Identifier: GPL-2.0 */
/* Compares two profiles. Functions are matched by name, whatever their file or thread. */
#ifndef _STACKPROF_COMPARE_H
#define _STACKPROF_COMPARE_H

#include <stdio.h>

#include "tools/sink/output.h"
#include "tools/sink/profile.h"

enum { BEFORE, AFTER, NR_SIDES };

/**
 * struct comparison - see above
 * @profiles: of the same kind of event, each with some weight
 * @names: printable
 * @options: the order, inlining and smallest change to show
 * @absolute: compare weights, rather than shares of each profile's total
 */
struct comparison {
	const struct profile *profiles[NR_SIDES];
	const char *names[NR_SIDES];
	const struct output_options *options;
	bool absolute;
};

void comparison_write_table(FILE *out, const struct comparison *comparison);
void comparison_write_svg(FILE *out, const struct comparison *comparison);
/* For this one, the profiles have VIEW_ALL. */
void comparison_write_html(FILE *out, const struct comparison *comparison);

#endif /* _STACKPROF_COMPARE_H */
