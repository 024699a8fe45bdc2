/* SPDX-License-Identifier: GPL-2.0 */
/* Names in the kernel, its modules and the code that it generates, from a copy of kallsyms. */
#ifndef _STACKPROF_KERNEL_H
#define _STACKPROF_KERNEL_H

#include "tools/symbols/match.h"

struct kernel_names;

/* @kallsyms may be NULL. */
struct kernel_names *kernel_names_new(const char *kallsyms);
void kernel_names_free(struct kernel_names *kernel);

/* As the symbolizer's function of the same name. */
void kernel_names_module_event(struct kernel_names *kernel, const char *name, u64 start, u64 size);

/* Valid until the next call. A match with no name and no base is in no known place. */
struct match kernel_names_find(struct kernel_names *kernel, u64 address);
/* Whether the kernel keeps its addresses from us, so that they must not be passed on. */
bool kernel_names_hidden(const struct kernel_names *kernel);

#endif /* _STACKPROF_KERNEL_H */
