// SPDX-License-Identifier: GPL-2.0
#include <linux/minmax.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "module/ring.h"
#include "uapi/stackprof.h"

struct sp_ring *sp_ring_alloc(u32 size, int node)
{
	struct sp_ring *ring = vmalloc_node(struct_size(ring, data, size), node);

	if (ring)
		*ring = (struct sp_ring) { .size = size };
	return ring;
}

void sp_ring_free(struct sp_ring *ring)
{
	vfree(ring);
}

u32 sp_ring_room(struct sp_ring *ring)
{
	/* Pairs with sp_ring_read(): the reader is done with all before the tail. */
	return ring->size - (ring->head - smp_load_acquire(&ring->tail));
}

void *sp_ring_place(struct sp_ring *ring, u32 offset, u32 *size)
{
	const u32 at = (ring->head + offset) & (ring->size - 1);

	*size = min(*size, ring->size - at);
	return ring->data + at;
}

void sp_ring_write(struct sp_ring *ring, u32 offset, const void *from, u32 size)
{
	u32 before_wrap = size;
	void *to = sp_ring_place(ring, offset, &before_wrap);

	memcpy(to, from, before_wrap);
	memcpy(ring->data, from + before_wrap, size - before_wrap);
}

void sp_ring_commit(struct sp_ring *ring, u32 size)
{
	/* Pairs with sp_ring_mark(). */
	smp_store_release(&ring->head, ring->head + size);
}

void sp_ring_mark(struct sp_ring *ring)
{
	/* Pairs with sp_ring_commit(). */
	ring->read_limit = smp_load_acquire(&ring->head);
}

bool sp_ring_has_marked(const struct sp_ring *ring)
{
	return ring->tail != ring->read_limit;
}

ssize_t sp_ring_read(struct sp_ring *ring, char __user *to, size_t room)
{
	const u32 mask = ring->size - 1, at = ring->tail & mask;
	u32 size = 0, before_wrap;

	/* Records are multiples of their header's size, so a header never wraps. */
	while (ring->tail + size != ring->read_limit) {
		const struct stackprof_record *record = (void *)ring->data + ((at + size) & mask);

		if (record->size > room - size)
			break;
		size += record->size;
	}

	before_wrap = min(size, ring->size - at);
	if (copy_to_user(to, ring->data + at, before_wrap) ||
	    copy_to_user(to + before_wrap, ring->data, size - before_wrap))
		return -EFAULT;

	/* Pairs with sp_ring_room(). */
	smp_store_release(&ring->tail, ring->tail + size);
	return size;
}
