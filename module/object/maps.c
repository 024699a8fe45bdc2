// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "module/object/internal.h"
#include "module/object/maps.h"
#include "module/object/witness.h"
#include "module/ring.h"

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

static DEFINE_RAW_SPINLOCK(requests_lock);
static struct maps_request requests[MAX_REQUESTS];
static unsigned int first_request, nr_requests;
static u32 last_ticket;
static struct sp_ring *report_ring;

int sp_maps_write(struct sp_ring *ring, u32 offset, u32 limit, struct mm_struct *mm, u8 abi,
		  unsigned int max_vmas, const struct sp_seen_files *seen)
{
	VMA_ITERATOR(vmas, mm, 0);
	struct vm_area_struct *vma;
	struct stackprof_map map;
	struct sp_object *object;
	int count = 0;

	if (mm->map_count > max_vmas)
		return -E2BIG;

	for_each_vma(vmas, vma) {
		if (sp_map_of_vma(vma, abi, &map, &object) != SP_LOOKUP_FOUND || !ring ||
		    (seen && sp_seen_files_contradict(seen, vma)))
			continue;
		if (offset + sizeof(map) > limit)
			return -ENOSPC;
		sp_ring_write(ring, offset, &map, sizeof(map));
		offset += sizeof(map);
		if (++count == STACKPROF_MAX_MAPS)
			break;
	}
	return count;
}

static bool lock_patiently(struct mm_struct *mm)
{
	static unsigned long last_stuck = INITIAL_JIFFIES - STUCK_MEMORY;
	const unsigned long start = jiffies;
	const unsigned long patience = start - last_stuck < STUCK_MEMORY ? STUCK_PATIENCE :
									   LOCK_PATIENCE;

	while (!mmap_read_trylock(mm)) {
		if (jiffies - start > patience) {
			last_stuck = jiffies;
			return false;
		}
		usleep_range(LOCK_RETRY_US, 2 * LOCK_RETRY_US);
	}
	return true;
}

static void serve(const struct maps_request *request)
{
	struct stackprof_maps maps = { .record.type = STACKPROF_RECORD_MAPS };
	const u32 room = report_ring ? sp_ring_room(report_ring) : 0;
	int count;

	if (!lock_patiently(request->mm))
		return;
	rcu_read_lock();
	count = sp_maps_write(report_ring, sizeof(maps), room, request->mm, request->abi, UINT_MAX,
			      &request->seen);
	rcu_read_unlock();
	mmap_read_unlock(request->mm);
	if (count <= 0)
		return;

	maps.record.size = sizeof(maps) + count * sizeof(struct stackprof_map);
	maps.ticket = request->ticket;
	maps.nr_maps = count;
	sp_ring_write(report_ring, 0, &maps, sizeof(maps));
	sp_ring_commit(report_ring, maps.record.size);
}

/* Serves only what is there at the start, so that a flush ends even in a storm. */
static void serve_requests(struct work_struct *work)
{
	static struct maps_request request;
	unsigned int count = READ_ONCE(nr_requests);

	while (count--) {
		raw_spin_lock_irq(&requests_lock);
		request = requests[first_request];
		first_request = (first_request + 1) % MAX_REQUESTS;
		nr_requests--;
		raw_spin_unlock_irq(&requests_lock);

		serve(&request);
		/* Ours may be the last use, and tearing a large process down takes seconds. */
		mmput_async(request.mm);
	}
}

static DECLARE_WORK(worker, serve_requests);

static struct maps_request *enqueue(struct mm_struct *mm, u8 abi)
{
	struct maps_request *request;
	unsigned int i;

	for (i = 0; i < nr_requests; i++) {
		request = &requests[(first_request + i) % MAX_REQUESTS];
		if (request->mm == mm)
			return request;
	}
	if (nr_requests == MAX_REQUESTS)
		return NULL;

	mmget(mm);
	last_ticket = last_ticket + 1 ?: 1;
	request = &requests[(first_request + i) % MAX_REQUESTS];
	request->mm = mm;
	request->ticket = last_ticket;
	request->abi = abi;
	request->seen.count = 0;
	WRITE_ONCE(nr_requests, i + 1);
	return request;
}

u32 sp_maps_request(struct mm_struct *mm, u8 abi, const struct sp_seen_files *seen)
{
	struct maps_request *request;
	u32 ticket;

	raw_spin_lock(&requests_lock);
	request = enqueue(mm, abi);
	ticket = request ? request->ticket : 0;
	if (request && seen)
		sp_seen_files_merge(&request->seen, seen);
	raw_spin_unlock(&requests_lock);
	queue_work(sp_workqueue, &worker);
	return ticket;
}

void sp_maps_flush(void)
{
	flush_work(&worker);
}

void sp_maps_report_to(struct sp_ring *ring)
{
	report_ring = ring;
}
