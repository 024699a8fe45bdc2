/* SPDX-License-Identifier: GPL-2.0 */
/* One function of a profile, line by line and instruction by instruction. */
#ifndef _STACKPROF_ANNOTATE_H
#define _STACKPROF_ANNOTATE_H

#include <stdio.h>

#include "tools/sink/code.h"
#include "tools/sink/output.h"
#include "tools/sink/profile.h"

/**
 * struct annotate_options - what to show
 * @function: as for function_matches()
 * @output: where to look for sources
 * @binaries: see &struct code_places
 * @all: leave out no stretch that has no samples
 */
struct annotate_options {
	const char *function;
	struct output_options output;
	GPtrArray *binaries;
	bool all;
};

/* @profile has VIEW_ALL. Fails only if no function matches. */
bool annotate(FILE *out, const struct profile *profile, const struct annotate_options *options,
	      GError **error);

#endif /* _STACKPROF_ANNOTATE_H */
