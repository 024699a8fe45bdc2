/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_TOOLS_HOTSPOT_H
#define _STACKPROF_TOOLS_HOTSPOT_H

#include "tools/runtime/runtime.h"

/*
 * vmstructs.c. What libjvm tells debuggers, as pointers to u64 by name: "Class.field" has an
 * offset or, if it is static, an address; "Class" has a size; and a constant has its value.
 */
GHashTable *vmstructs_read(struct runtime_file *file);

/* names.c */
void hotspot_complete(struct definitions *definitions, struct function *function);
u32 hotspot_line(const struct function *function, u32 position);

#endif /* _STACKPROF_TOOLS_HOTSPOT_H */
