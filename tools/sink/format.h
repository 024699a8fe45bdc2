/* SPDX-License-Identifier: GPL-2.0 */
/* The formats that are written from a whole profile. The caller checks the stream. */
#ifndef _STACKPROF_FORMAT_H
#define _STACKPROF_FORMAT_H

#include <stdio.h>

#include "tools/sink/output.h"
#include "tools/sink/profile.h"
#include "tools/sink/tree.h"

/* For a format that holds several events, @profile is the first of one for each. */
struct report {
	FILE *out;
	const struct profile *profile;
	const struct output_options *options;
	struct labels *labels;
};

bool write_text(const struct report *report, GError **error);
bool write_folded(const struct report *report, GError **error);
bool write_stats(const struct report *report, GError **error);
bool write_svg(const struct report *report, GError **error);
bool write_html(const struct report *report, GError **error);
bool write_pprof(const struct report *report, GError **error);
bool write_gmon(const struct report *report, GError **error);

/* Adds every row to @tree, in the order that the options ask for. */
void report_tree(const struct report *report, struct tree *tree);

/* Sections of the text report. */
void write_groups(const struct report *report);
void write_cuts(const struct report *report);
void write_callers(const struct report *report);

#endif /* _STACKPROF_FORMAT_H */
