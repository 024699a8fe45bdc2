/* SPDX-License-Identifier: GPL-2.0 */
/* Names in the running kernel, which the module gives one address at a time. */
#ifndef _STACKPROF_RUNNING_H
#define _STACKPROF_RUNNING_H

#include "tools/symbols/match.h"

struct running_kernel;

/* @options, which has @find_symbol, must last as long as this. */
struct running_kernel *running_kernel_new(const struct symbolizer_options *options);
void running_kernel_free(struct running_kernel *kernel);

/* As the functions in kernel.h, and symbolizer_kernel_changed(). */
struct match running_kernel_find(struct running_kernel *kernel, u64 address);
bool running_kernel_hidden(const struct running_kernel *kernel);
bool running_kernel_changed(struct running_kernel *kernel);

#endif /* _STACKPROF_RUNNING_H */
