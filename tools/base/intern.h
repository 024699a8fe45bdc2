/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps one copy of each distinct run of bytes. Start from all zeros. */
#ifndef _STACKPROF_INTERN_H
#define _STACKPROF_INTERN_H

#include "tools/base/arena.h"
#include "tools/base/pair_map.h"

struct interner {
	struct pair_map index;
	struct arena arena;
};

/*
 * The copy of the @size bytes at @data, whose padding must be zeroed. Copies are numbered from
 * 0, in the order in which they were made, and last until interner_clear().
 */
void *intern(struct interner *interner, const void *data, size_t size);

/* Of a result of intern(). */
u32 interned_number(const void *copy);

void interner_clear(struct interner *interner);

#endif /* _STACKPROF_INTERN_H */
