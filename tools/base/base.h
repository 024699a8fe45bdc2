/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's vocabulary, for the tools. */
#ifndef _STACKPROF_BASE_H
#define _STACKPROF_BASE_H

#include "module/walker/types.h"

#define NSEC_PER_USEC	1000ULL
#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

#endif /* _STACKPROF_BASE_H */
