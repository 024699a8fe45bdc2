/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work that a thread of its own repeats during a session: soon after the start, then at the
 * usual interval, or less often if it would take more than a small part of the time.
 */
#ifndef _STACKPROF_CHORE_H
#define _STACKPROF_CHORE_H

#include "tools/base/base.h"

struct chore;

struct chore *chore_start(const char *name, void (*work)(void *), void *context, u64 interval);

/* Also do it at the monotonic time @first, and then every @period. */
void chore_add_deadlines(struct chore *chore, u64 first, u64 period);

/*
 * Waits until it has been done for the deadline @time, and returns when that was over; or
 * UINT64_MAX if it has been stopped before. Earlier deadlines cannot be asked for after this.
 */
u64 chore_done_at(struct chore *chore, u64 time);

/* Waits for the work that is under way. These two take NULL. */
void chore_stop(struct chore *chore);
void chore_free(struct chore *chore);

#endif /* _STACKPROF_CHORE_H */
