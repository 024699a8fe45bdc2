/* SPDX-License-Identifier: GPL-2.0 */
/* A session's rings, which the tool maps; see uapi/ring.h. Nothing here can block. */
#ifndef _STACKPROF_RINGS_H
#define _STACKPROF_RINGS_H

#include <glib.h>

#include "tools/base/base.h"
#include "uapi/stackprof.h"

/* Whole records of one ring, copied to memory that this owns. */
struct chunk {
	u32 ring;
	bool has_spills;
	size_t size;
	size_t unpacked_size;	/* not 0 while it is packed; see backlog.h */
	u8 *data;
};

struct rings;

/* @control has the session, and stays the caller's. */
struct rings *rings_map(int control, u32 nr_cpus, GError **error);
void rings_unmap(struct rings *rings);

/* Empties the rings of all CPUs into a new array of struct chunk. */
GArray *rings_read(struct rings *rings);
/* Another thread may empty the ring of mappings meanwhile. */
struct chunk rings_read_maps(struct rings *rings);

/* The record at *@at, which moves past it; NULL at @end, or at a size that makes no sense. */
static inline const struct stackprof_record *record_next(const u8 **at, const u8 *end)
{
	const struct stackprof_record *record = (const void *)*at;

	if (end - *at < (ptrdiff_t)sizeof(*record) || record->size > (size_t)(end - *at) ||
	    !record->size || record->size % sizeof(u64))
		return NULL;
	*at += record->size;
	return record;
}

#endif /* _STACKPROF_RINGS_H */
