/* SPDX-License-Identifier: GPL-2.0 */
/* Names in the kernel, its modules and the code that it generates, as they come and go. */
#ifndef _STACKPROF_KERNEL_H
#define _STACKPROF_KERNEL_H

#include "tools/symbols/match.h"

struct kernel_names;

/*
 * @kallsyms may be NULL. If @live, it is read again when that may help, and the file
 * "modules" beside it says where the modules are.
 */
struct kernel_names *kernel_names_new(const char *kallsyms, bool live);
void kernel_names_free(struct kernel_names *kernel);

/* As the symbolizer's functions of the same names. */
void kernel_names_module_event(struct kernel_names *kernel, const char *name, u64 start, u64 size);
void kernel_names_confirm_modules(struct kernel_names *kernel);
bool kernel_names_changed(struct kernel_names *kernel);

/* Valid until the next call. A match with no name and no base is in no known place. */
struct match kernel_names_find(struct kernel_names *kernel, u64 address);
/* Whether the kernel keeps its addresses from us, so that they must not be passed on. */
bool kernel_names_hidden(const struct kernel_names *kernel);

#endif /* _STACKPROF_KERNEL_H */
