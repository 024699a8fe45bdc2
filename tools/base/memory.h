/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_MEMORY_H
#define _STACKPROF_MEMORY_H

#include "tools/base/base.h"

/* The machine's memory or, if that is less, what this process's cgroup allows. */
u64 memory_limit(void);

#endif /* _STACKPROF_MEMORY_H */
