/* SPDX-License-Identifier: GPL-2.0 */
/* Values by number, of which those unused for longest are dropped to stay within limits. */
#ifndef _STACKPROF_LRU_H
#define _STACKPROF_LRU_H

#include <glib.h>

#include "tools/base/base.h"

struct lru;

struct lru *lru_new(unsigned int max_count, u64 max_bytes, GDestroyNotify free_value);
void lru_free(struct lru *lru);
/* NULL if there is none. Counts as a use. */
void *lru_get(struct lru *lru, u32 key);
/* Adds a value, or gives the one under @key a new weight. May drop others. */
void lru_put(struct lru *lru, u32 key, void *value, u64 bytes);
/* Drops the values for which @is_spare is true. It is asked about the latest used first. */
void lru_trim(struct lru *lru, bool (*is_spare)(void *value, void *context), void *context);
/* @visit must not change @lru. */
void lru_foreach(struct lru *lru, GFunc visit, void *context);

#endif /* _STACKPROF_LRU_H */
