/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_STOPPED_IN_H
#define _STACKPROF_STOPPED_IN_H

#include <linux/types.h>

/* Whether an interrupt found one of the functions in @names, which ends with NULL. Slow. */
bool sp_kernel_was_stopped_in(const char *const *names, const u64 *frames, u32 nr_frames);

#endif /* _STACKPROF_STOPPED_IN_H */
