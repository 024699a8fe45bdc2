/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_TOOLS_CPYTHON_H
#define _STACKPROF_TOOLS_CPYTHON_H

#include "tools/runtime/runtime.h"

/* lines.c. The encoding of a function is what its version counts its position in, or 0. */
u32 cpython_line(const struct function *function, u32 position);

#endif /* _STACKPROF_TOOLS_CPYTHON_H */
