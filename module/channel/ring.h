/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The writing side of a ring; see uapi/ring.h. The tool can change all of the mapping at
 * any time. So the head and size that count are the private ones here, the data is never
 * read back, and a tail that makes no sense only leaves no room.
 */
#ifndef _STACKPROF_RING_H
#define _STACKPROF_RING_H

#include "module/walker/env.h"
#include "uapi/ring.h"

/* @size is a power of two. Records up to @head have been written, and perhaps published. */
struct sp_ring {
	struct stackprof_ring *shared;
	u8 *data;
	u32 size;
	u32 head;
};

static inline u32 sp_ring_used(const struct sp_ring *ring)
{
	/* Pairs with the tool's release: it is done with all before the tail. */
	return ring->head - smp_load_acquire(&ring->shared->tail);
}

/* A place for up to @size bytes, if that leaves @spare bytes free; else NULL. */
static inline void *sp_ring_reserve(struct sp_ring *ring, u32 size, u32 spare)
{
	const u32 at = ring->head & (ring->size - 1);
	const u32 padding = unlikely(at + size > ring->size) ? ring->size - at : 0;

	if (unlikely((u64)sp_ring_used(ring) + padding + size + spare > ring->size))
		return NULL;
	if (likely(!padding))
		return ring->data + at;

	*(struct stackprof_record *)(ring->data + at) =
		(struct stackprof_record) { STACKPROF_RECORD_PADDING, padding };
	ring->head += padding;
	return ring->data;
}

/* Ends the record at the place that was reserved. */
static inline void sp_ring_add(struct sp_ring *ring, struct stackprof_record *record, u32 type,
			       u32 size)
{
	*record = (struct stackprof_record) { type, size };
	ring->head += size;
}

static inline void sp_ring_publish(struct sp_ring *ring)
{
	/* Pairs with the tool's acquire. */
	smp_store_release(&ring->shared->head, ring->head);
}

#endif /* _STACKPROF_RING_H */
