// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "module/channel/channel.h"
#include "module/sample/maps.h"
#include "module/sample/witness.h"

#define MAX_REQUESTS	64
/*
 * A large fork holds the lock for a long time. But waiting in the lock's queue, or
 * that long for every sample, would let one stuck process hold up the whole session.
 */
#define LOCK_PATIENCE	HZ
#define STUCK_PATIENCE	(HZ / 20)
#define STUCK_MEMORY	(10 * HZ)
#define LOCK_RETRY_US	50

/* Holds a user of @mm, so that the mappings outlive an exit or an exec. */
struct maps_request {
	struct mm_struct *mm;
	u32 ticket;
	u8 abi;
	struct sp_seen_files seen;
};

/**
 * struct sp_maps_worker - one session's
 * @work: serves the requests
 * @kick: queues it, since a request can come from the scheduler itself
 * @channel: or NULL, if nobody wants the lists
 * @tool: for the objects
 * @last_stuck: when it last gave up on a lock, in jiffies
 * @serving: the request that it has taken
 * @lock: guards the rest
 * @first: the oldest of @requests
 * @count: how many there are
 * @last_ticket: the latest that was given out
 * @requests: a circular queue
 */
struct sp_maps_worker {
	struct work_struct work;
	struct irq_work kick;
	struct sp_channel *channel;
	unsigned long tool;
	unsigned long last_stuck;
	struct maps_request serving;
	raw_spinlock_t lock;
	unsigned int first;
	unsigned int count;
	u32 last_ticket;
	struct maps_request requests[MAX_REQUESTS];
};

u32 sp_maps_list(struct stackprof_map *maps, u32 room, struct mm_struct *mm, u8 abi,
		 unsigned long tool, const struct sp_seen_files *seen)
{
	VMA_ITERATOR(vmas, mm, 0);
	struct vm_area_struct *vma;
	struct stackprof_map map;
	struct sp_object *object;
	u32 count = 0;

	for_each_vma(vmas, vma)
		if (sp_map_of_vma(vma, abi, tool, &map, &object) == SP_LOOKUP_FOUND &&
		    count < room && !(seen && sp_seen_files_contradict(seen, vma)))
			maps[count++] = map;
	return count;
}

static bool lock_patiently(struct sp_maps_worker *worker, struct mm_struct *mm)
{
	const unsigned long start = jiffies;
	const unsigned long patience = start - worker->last_stuck < STUCK_MEMORY ? STUCK_PATIENCE :
										   LOCK_PATIENCE;

	while (!mmap_read_trylock(mm)) {
		if (jiffies - start > patience) {
			worker->last_stuck = jiffies;
			return false;
		}
		usleep_range(LOCK_RETRY_US, 2 * LOCK_RETRY_US);
	}
	return true;
}

static void serve(struct sp_maps_worker *worker, const struct maps_request *request)
{
	struct sp_ring *ring = worker->channel ? &worker->channel->maps_ring : NULL;
	struct stackprof_maps *sent = NULL;
	u32 count;

	if (!lock_patiently(worker, request->mm))
		return;
	count = min(request->mm->map_count, STACKPROF_MAX_MAPS);
	if (ring)
		sent = sp_ring_reserve(ring, struct_size(sent, maps, count), 0);
	rcu_read_lock();
	count = sp_maps_list(sent ? sent->maps : NULL, sent ? count : 0, request->mm, request->abi,
			     worker->tool, &request->seen);
	rcu_read_unlock();
	mmap_read_unlock(request->mm);
	if (!sent)
		return;

	sent->ticket = request->ticket;
	sent->nr_maps = count;
	sp_ring_add(ring, &sent->record, STACKPROF_RECORD_MAPS, struct_size(sent, maps, count));
	sp_channel_publish(worker->channel, ring);
}

/* Serves only what is there at the start, so that a flush ends even in a storm. */
static void serve_requests(struct work_struct *work)
{
	struct sp_maps_worker *worker = container_of(work, struct sp_maps_worker, work);
	unsigned int count = READ_ONCE(worker->count);

	while (count--) {
		raw_spin_lock_irq(&worker->lock);
		worker->serving = worker->requests[worker->first];
		worker->first = (worker->first + 1) % MAX_REQUESTS;
		worker->count--;
		raw_spin_unlock_irq(&worker->lock);

		serve(worker, &worker->serving);
		/* Ours may be the last use, and tearing a large process down takes seconds. */
		mmput_async(worker->serving.mm);
	}
}

static void kick(struct irq_work *work)
{
	queue_work(sp_workqueue, &container_of(work, struct sp_maps_worker, kick)->work);
}

static struct maps_request *enqueue(struct sp_maps_worker *worker, struct mm_struct *mm, u8 abi)
{
	struct maps_request *request;
	unsigned int i;

	for (i = 0; i < worker->count; i++) {
		request = &worker->requests[(worker->first + i) % MAX_REQUESTS];
		if (request->mm == mm)
			return request;
	}
	if (i == MAX_REQUESTS)
		return NULL;

	mmget(mm);
	worker->last_ticket = worker->last_ticket + 1 ?: 1;
	request = &worker->requests[(worker->first + i) % MAX_REQUESTS];
	request->mm = mm;
	request->ticket = worker->last_ticket;
	request->abi = abi;
	request->seen.count = 0;
	WRITE_ONCE(worker->count, i + 1);
	irq_work_queue(&worker->kick);
	return request;
}

u32 sp_maps_request(struct sp_maps_worker *worker, struct mm_struct *mm, u8 abi,
		    const struct sp_seen_files *seen)
{
	struct maps_request *request;
	u32 ticket;

	/* Its holders are samples, which do not nest, and a worker, which has no user part. */
	if (likely(!in_nmi()))
		raw_spin_lock(&worker->lock);
	else if (!raw_spin_trylock(&worker->lock))
		return 0;
	request = enqueue(worker, mm, abi);
	ticket = request ? request->ticket : 0;
	if (request && seen)
		sp_seen_files_merge(&request->seen, seen);
	raw_spin_unlock(&worker->lock);
	return ticket;
}

void sp_maps_flush(struct sp_maps_worker *worker)
{
	irq_work_sync(&worker->kick);
	flush_work(&worker->work);
}

struct sp_maps_worker *sp_maps_worker_new(struct sp_channel *channel, unsigned long tool)
{
	struct sp_maps_worker *worker = kvzalloc(sizeof(*worker), GFP_KERNEL);

	if (!worker)
		return NULL;
	INIT_WORK(&worker->work, serve_requests);
	worker->kick = IRQ_WORK_INIT_HARD(kick);
	raw_spin_lock_init(&worker->lock);
	worker->channel = channel && channel->spills ? channel : NULL;
	worker->tool = tool;
	worker->last_stuck = jiffies - STUCK_MEMORY;
	return worker;
}

void sp_maps_worker_free(struct sp_maps_worker *worker)
{
	if (worker)
		sp_maps_flush(worker);
	kvfree(worker);
}
