// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "module/channel/channel.h"

#define MAPS_RING_BYTES		SZ_512K
#define RING_BYTES_PER_CELL	(8 * STACKPROF_CELL_BYTES)

static void wake_reader(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct sp_channel, wake_work)->reader);
}

void sp_channel_wake(struct sp_channel *channel)
{
	if (!READ_ONCE(channel->urgent) && !xchg(&channel->urgent, 1))
		irq_work_queue(&channel->wake_work);
}

__poll_t sp_channel_poll(struct sp_channel *channel, struct file *file, poll_table *wait)
{
	poll_wait(file, &channel->reader, wait);
	return xchg(&channel->urgent, 0) ? EPOLLIN | EPOLLRDNORM : 0;
}

static bool init_ring(struct sp_ring *ring, struct stackprof_ring *shared, u32 size)
{
	*ring = (struct sp_ring) { .shared = shared, .data = vmalloc_user(size), .size = size };
	WRITE_ONCE(shared->size, size);
	return ring->data;
}

struct sp_writer *sp_channel_writer(struct sp_channel *channel, unsigned int cpu)
{
	struct sp_writer *writer = channel->writers[cpu];

	if (writer)
		return writer;
	writer = kvmalloc_node(struct_size(writer, cells, channel->nr_cells), GFP_KERNEL,
			       cpu_to_node(cpu));
	if (!writer)
		return NULL;

	memset(writer, 0, sizeof(*writer));
	writer->nr_cells = channel->nr_cells;
	if (!init_ring(&writer->ring, &channel->positions[cpu], channel->ring_bytes)) {
		kvfree(writer);
		return NULL;
	}
	/* Pairs with data_of(). */
	smp_store_release(&channel->writers[cpu], writer);
	return writer;
}

static void *data_of(struct sp_channel *channel, unsigned long ring)
{
	struct sp_writer *writer;

	if (ring >= nr_cpu_ids)
		return ring == nr_cpu_ids ? channel->maps_ring.data : NULL;
	/* Pairs with sp_channel_writer(), which a CPU that comes online can run at any time. */
	writer = smp_load_acquire(&channel->writers[ring]);
	return writer ? writer->ring.data : NULL;
}

int sp_channel_mmap(struct sp_channel *channel, struct vm_area_struct *vma)
{
	const unsigned long stride = STACKPROF_RING_OFFSET(0) >> PAGE_SHIFT;
	void *area = vma->vm_pgoff ? data_of(channel, vma->vm_pgoff / stride - 1) :
				     channel->positions;

	return area && !(vma->vm_pgoff % stride) ? remap_vmalloc_range(vma, area, 0) : -ENXIO;
}

struct sp_channel *sp_channel_open(struct stackprof_attach *attach)
{
	struct sp_channel *channel;

	if (!is_power_of_2(attach->ring_bytes) || attach->ring_bytes < STACKPROF_RING_BYTES_MIN ||
	    attach->ring_bytes > STACKPROF_RING_BYTES_MAX)
		return ERR_PTR(-EINVAL);
	channel = kvzalloc(struct_size(channel, writers, nr_cpu_ids), GFP_KERNEL);
	if (!channel)
		return ERR_PTR(-ENOMEM);

	channel->ring_bytes = attach->ring_bytes;
	channel->nr_cells = clamp_t(u32, attach->ring_bytes / RING_BYTES_PER_CELL, SP_MIN_CELLS,
				    SP_MAX_CELLS);
	channel->spills = attach->flags & STACKPROF_ATTACH_SPILL;
	init_irq_work(&channel->wake_work, wake_reader);
	init_waitqueue_head(&channel->reader);
	channel->positions = vmalloc_user((nr_cpu_ids + 1) * sizeof(*channel->positions));
	if (!channel->positions ||
	    (channel->spills &&
	     !init_ring(&channel->maps_ring, &channel->positions[nr_cpu_ids], MAPS_RING_BYTES))) {
		sp_channel_close(channel);
		return ERR_PTR(-ENOMEM);
	}
	attach->nr_cpus = nr_cpu_ids;
	attach->nr_cells = channel->nr_cells;
	return channel;
}

void sp_channel_close(struct sp_channel *channel)
{
	unsigned int cpu;

	irq_work_sync(&channel->wake_work);
	for_each_possible_cpu(cpu) {
		if (channel->writers[cpu])
			vfree(channel->writers[cpu]->ring.data);
		kvfree(channel->writers[cpu]);
	}
	vfree(channel->maps_ring.data);
	vfree(channel->positions);
	kvfree(channel);
}
