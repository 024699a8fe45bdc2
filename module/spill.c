// SPDX-License-Identifier: GPL-2.0
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sizes.h>

#include "module/object/maps.h"
#include "module/object/object.h"
#include "module/ring.h"
#include "module/spill.h"
#include "module/stream.h"
#include "module/unwind/page.h"
#include "module/unwind/task.h"

/* An epilogue's rules can point below the stack pointer. */
#define RED_ZONE		128
/* The entry point's frame may reach a little above the initial stack pointer. */
#define ABOVE_START_STACK	64
#define STACK_REACH		SZ_8M
/* Listing more mappings than this is left to the worker. */
#define MAX_VMAS_IN_INTERRUPT	1024

enum sp_spill_mode sp_spill_mode __read_mostly;

static u32 ring_bytes;
static DEFINE_PER_CPU(struct sp_ring *, spill_ring);
static struct sp_ring *maps_ring;
static DEFINE_MUTEX(reader_lock);
static DECLARE_WAIT_QUEUE_HEAD(reader_wait);
static int urgent;

static void wake_reader(struct irq_work *work)
{
	wake_up_interruptible(&reader_wait);
}

/* On PREEMPT_RT a wait queue cannot be woken from a hard interrupt. */
static DEFINE_IRQ_WORK(wake_work, wake_reader);

void sp_spills_wake(void)
{
	if (!READ_ONCE(urgent) && !xchg(&urgent, 1))
		irq_work_queue(&wake_work);
}

int sp_spills_open(u32 bytes, bool all)
{
	if (!bytes)
		return all ? -EINVAL : 0;
	if (!is_power_of_2(bytes) || bytes < STACKPROF_SPILL_BYTES_MIN ||
	    bytes > STACKPROF_SPILL_BYTES_MAX)
		return -EINVAL;

	maps_ring = sp_ring_alloc(STACKPROF_SPILL_BYTES_MIN, NUMA_NO_NODE);
	if (!maps_ring)
		return -ENOMEM;
	ring_bytes = bytes;
	sp_maps_report_to(maps_ring);
	sp_spill_mode = all ? SP_SPILL_ALL : SP_SPILL_AS_NEEDED;
	return 0;
}

/* A ring outlives its CPU's time online, and the run, so that it can be drained. */
int sp_spills_add_cpu(unsigned int cpu)
{
	struct sp_ring *ring;

	if (sp_spill_mode == SP_SPILL_NEVER || per_cpu(spill_ring, cpu))
		return 0;

	ring = sp_ring_alloc(ring_bytes, cpu_to_node(cpu));
	if (!ring)
		return -ENOMEM;
	/* Pairs with ring_of(). A reader can sleep for long, and hotplug must not wait for it. */
	smp_store_release(per_cpu_ptr(&spill_ring, cpu), ring);
	return 0;
}

static struct sp_ring *ring_of(unsigned int cpu)
{
	/* Pairs with sp_spills_add_cpu(). */
	return smp_load_acquire(per_cpu_ptr(&spill_ring, cpu));
}

void sp_spills_close(void)
{
	unsigned int cpu;

	sp_spill_mode = SP_SPILL_NEVER;
	sp_maps_report_to(NULL);
	sp_ring_free(maps_ring);
	maps_ring = NULL;
	for_each_possible_cpu(cpu) {
		sp_ring_free(per_cpu(spill_ring, cpu));
		per_cpu(spill_ring, cpu) = NULL;
	}
	irq_work_sync(&wake_work);
	urgent = 0;
}

/*
 * Where the stack that holds @sp ends, or 0 if that cannot be told. A thread's mapping
 * may have merged with its neighbours, but glibc keeps the thread's id just above it.
 */
static unsigned long stack_end(const struct sp_task_walk *user, unsigned long sp)
{
	const unsigned long main_end = user->mm->start_stack + ABOVE_START_STACK;
	const unsigned long thread_end = (unsigned long)current->clear_child_tid;
	const unsigned long reach = min(main_end - sp, thread_end - sp);
	const struct vm_area_struct *vma;

	if (!user->locked)
		return reach < STACK_REACH ? sp + reach : 0;

	vma = find_vma(user->mm, sp);
	if (!vma || (vma->vm_start > sp && !(vma->vm_flags & VM_GROWSDOWN)))
		return sp;
	return sp + min(reach, vma->vm_end - sp);
}

/*
 * Frames that were never touched leave holes. With no known end, the first hole is it.
 * @witnesses may be NULL.
 */
static void copy_stack(struct sp_ring *ring, u32 offset, struct stackprof_spill *spill,
		       unsigned long sp, bool end_is_known, struct sp_witnesses *witnesses)
{
	const unsigned long start = spill->stack_start, end = start + spill->stack_size;
	unsigned long at;
	u32 size;
	void *to;

	for (at = start; at < end; at += size) {
		size = min(ALIGN(at + 1, STACKPROF_SPILL_BLOCK), end) - at;
		to = sp_ring_place(ring, offset + (at - start), &size);
		if (sp_user_page_read(to, at, size)) {
			if (witnesses)
				sp_witnesses_search(witnesses, to, size);
			continue;
		}
		if (!end_is_known && at > sp)
			break;
		memset(to, 0, size);
		spill->holes |= BIT_ULL(at / STACKPROF_SPILL_BLOCK - start / STACKPROF_SPILL_BLOCK);
	}
	spill->stack_size = at - start;
}

bool sp_spill(struct sp_task_walk *user, const struct sp_sample *sample)
{
	struct sp_ring *ring = this_cpu_read(spill_ring);
	const struct sp_walk *walk = &user->walk;
	const unsigned long sp = walk->regs.r[walk->abi->sp];
	const unsigned long end = stack_end(user, sp);
	const unsigned long start = ALIGN_DOWN(sp - RED_ZONE, sizeof(u64));
	const u32 room = sp_ring_room(ring);
	struct stackprof_spill spill = {
		.record.type = STACKPROF_RECORD_SPILL,
		.cpu = smp_processor_id(),
		.seq = sample->seq,
		.kept = walk->nr_kept,
		.abi = user->abi,
		.frame_flags = walk->flags,
		.stack_size = STACKPROF_SPILL_MAX - start % STACKPROF_SPILL_BLOCK,
		.pid = sample->pid,
		.stack_start = start,
		.pc_mask = walk->pc_mask,
		.regs = walk->regs,
	};
	int nr_maps = -EBUSY;
	u32 offset;

	if (start > sp || sp >= TASK_SIZE)
		spill.stack_size = 0;
	else if (end)
		spill.stack_size = min_t(u64, spill.stack_size, ALIGN(end - start, sizeof(u64)));
	if (room < sizeof(spill) + spill.stack_size)
		goto full;

	if (user->locked)
		nr_maps = sp_maps_write(ring, sizeof(spill), room - spill.stack_size, user->mm,
					user->abi, MAX_VMAS_IN_INTERRUPT, NULL);
	spill.nr_maps = max(nr_maps, 0);
	offset = sizeof(spill) + spill.nr_maps * sizeof(struct stackprof_map);
	if (nr_maps >= 0) {
		copy_stack(ring, offset, &spill, sp, end, NULL);
	} else {
		sp_witnesses_start(&user->witnesses, walk);
		copy_stack(ring, offset, &spill, sp, end, &user->witnesses);
		spill.ticket = sp_maps_request(user->mm, user->abi, &user->witnesses.files);
		if (!spill.ticket)
			goto full;
	}

	spill.record.size = offset + spill.stack_size;
	sp_ring_write(ring, 0, &spill, sizeof(spill));
	sp_ring_commit(ring, spill.record.size);

	if (room - spill.record.size < ring->size / 4 * 3)
		sp_spills_wake();
	return true;
full:
	sp_spills_wake();
	return false;
}

static ssize_t read_locked(char __user *to, size_t room)
{
	static unsigned int first_cpu;
	ssize_t done, more;
	unsigned int cpu;

	WRITE_ONCE(urgent, 0);
	done = sp_objects_read_wanted(to, room);
	if (done < 0 || !maps_ring)
		return done;

	/* Every ticket in what is marked now has been served once the worker is flushed. */
	for_each_possible_cpu(cpu)
		if (ring_of(cpu))
			sp_ring_mark(ring_of(cpu));
	sp_maps_flush();
	sp_ring_mark(maps_ring);
	more = sp_ring_read(maps_ring, to + done, room - done);
	if (more < 0 || sp_ring_has_marked(maps_ring))
		return more < 0 ? more : done + more;
	done += more;

	/* Take turns, so that one busy CPU cannot crowd out the others. */
	first_cpu = (first_cpu + 1) % nr_cpu_ids;
	for_each_cpu_wrap(cpu, cpu_possible_mask, first_cpu) {
		if (!ring_of(cpu))
			continue;
		more = sp_ring_read(ring_of(cpu), to + done, room - done);
		if (more < 0)
			return more;
		done += more;
	}
	return done;
}

ssize_t sp_spills_read(char __user *to, size_t room)
{
	ssize_t done;

	if (room < STACKPROF_RECORD_MAX)
		return -EINVAL;
	if (mutex_lock_interruptible(&reader_lock))
		return -ERESTARTSYS;
	done = read_locked(to, room);
	mutex_unlock(&reader_lock);
	return done;
}

__poll_t sp_spills_poll(struct file *file, poll_table *wait)
{
	poll_wait(file, &reader_wait, wait);
	return READ_ONCE(urgent) ? EPOLLIN | EPOLLRDNORM : 0;
}
