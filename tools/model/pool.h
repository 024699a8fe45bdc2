/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of several inputs, as if they were those of one. Each distinct frame, stack and
 * thread is kept once, so an input's own names can be freed when it has been read.
 */
#ifndef _STACKPROF_POOL_H
#define _STACKPROF_POOL_H

#include "tools/model/named.h"

struct pool;

struct pool *pool_new(void);
void pool_free(void *pool);

/*
 * Replaces the stack and the thread of @sample with the pool's. The thread gets @tags, which are
 * the same for all of one input, besides its own.
 */
void pool_adopt(struct pool *pool, struct named_sample *sample, GTree *tags);

/* Call between the samples of one input and those of the next. */
void pool_end_input(struct pool *pool);

#endif /* _STACKPROF_POOL_H */
