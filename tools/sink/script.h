/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_SCRIPT_H
#define _STACKPROF_SCRIPT_H

#include <stdio.h>

#include "tools/sink/output.h"

/* Prints one sample as "perf script" would. @options may be NULL. The caller checks @out. */
void script_print(FILE *out, const struct named_sample *sample, const char *event,
		  const struct output_options *options);

#endif /* _STACKPROF_SCRIPT_H */
