/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session's way to its tool: the rings, their mappings, and waking the reader. Spills
 * hold raw stack bytes, and nobody but the owner of the descriptor can get at them.
 */
#ifndef _STACKPROF_CHANNEL_H
#define _STACKPROF_CHANNEL_H

#include <linux/irq_work.h>
#include <linux/poll.h>

#include "module/channel/writer.h"
#include "uapi/stackprof.h"

/**
 * struct sp_channel - see above
 * @positions: the heads and tails, as the tool maps them
 * @maps_ring: for the worker that lists mappings; has no data unless @spills
 * @ring_bytes: for each CPU
 * @nr_cells: in each CPU's dictionary
 * @spills: the tool wants them
 * @urgent: the reader has been, or is being, woken
 * @wake_work: on PREEMPT_RT a wait queue cannot be woken from a hard interrupt
 * @reader: waits in poll()
 * @writers: by CPU. One outlives its CPU's time online, so that its ring can be drained
 */
struct sp_channel {
	struct stackprof_ring *positions;
	struct sp_ring maps_ring;
	u32 ring_bytes;
	u32 nr_cells;
	bool spills;
	int urgent;
	struct irq_work wake_work;
	wait_queue_head_t reader;
	struct sp_writer *writers[];
};

/* These may sleep. The first fills in the sizes in @attach, and returns an ERR_PTR() or this. */
struct sp_channel *sp_channel_open(struct stackprof_attach *attach);
void sp_channel_close(struct sp_channel *channel);
/* Makes it on first use. NULL if there is no memory. */
struct sp_writer *sp_channel_writer(struct sp_channel *channel, unsigned int cpu);
int sp_channel_mmap(struct sp_channel *channel, struct vm_area_struct *vma);
__poll_t sp_channel_poll(struct sp_channel *channel, struct file *file, poll_table *wait);

/* Any context: have the tool read soon. */
void sp_channel_wake(struct sp_channel *channel);

/* Any context: let the tool see what was added to @ring. */
static inline void sp_channel_publish(struct sp_channel *channel, struct sp_ring *ring)
{
	sp_ring_publish(ring);
	if (unlikely(sp_ring_used(ring) > ring->size / 4))
		sp_channel_wake(channel);
}

#endif /* _STACKPROF_CHANNEL_H */
