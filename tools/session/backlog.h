/* SPDX-License-Identifier: GPL-2.0 */
/*
 * While a large table is compiled, every sample that needs it waits with a copy of its stack.
 * One copy differs little from the last, so as one stream they pack to a small part of their size.
 *
 * One thread packs. Another unpacks each of those chunks, in the same order.
 */
#ifndef _STACKPROF_BACKLOG_H
#define _STACKPROF_BACKLOG_H

#include "tools/session/rings.h"

struct backlog;

struct backlog *backlog_new(void);
void backlog_free(struct backlog *backlog);

void backlog_pack(struct backlog *backlog, struct chunk *chunk);
/* Does nothing to a chunk that was not packed. */
void backlog_unpack(struct backlog *backlog, struct chunk *chunk);

#endif /* _STACKPROF_BACKLOG_H */
