/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_TOOLS_V8_H
#define _STACKPROF_TOOLS_V8_H

#include "tools/runtime/runtime.h"

/* names.c */
void v8_complete(struct definitions *definitions, struct function *function);
u32 v8_line(const struct function *function, u32 position);

#endif /* _STACKPROF_TOOLS_V8_H */
