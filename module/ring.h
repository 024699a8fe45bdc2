/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring of records with one writer and one reader, for what must not go through
 * tracefs. The writer fills the free space in any order, then commits it.
 */
#ifndef _STACKPROF_RING_H
#define _STACKPROF_RING_H

#include <linux/cache.h>
#include <linux/types.h>

struct sp_ring {
	u32 size;
	u32 head;
	u32 tail ____cacheline_aligned;
	u32 read_limit;
	u8 data[] ____cacheline_aligned;
};

/* @size is a power of two. */
struct sp_ring *sp_ring_alloc(u32 size, int node);
void sp_ring_free(struct sp_ring *ring);

/* Writer. Offsets are from the start of the free space. */
u32 sp_ring_room(struct sp_ring *ring);
/* Where @offset is. Lowers @size to what fits there before the ring wraps. */
void *sp_ring_place(struct sp_ring *ring, u32 offset, u32 *size);
void sp_ring_write(struct sp_ring *ring, u32 offset, const void *from, u32 size);
void sp_ring_commit(struct sp_ring *ring, u32 size);

/* Reader. sp_ring_read() copies whole records that were there at the last mark. */
void sp_ring_mark(struct sp_ring *ring);
bool sp_ring_has_marked(const struct sp_ring *ring);
ssize_t sp_ring_read(struct sp_ring *ring, char __user *to, size_t room);

#endif /* _STACKPROF_RING_H */
