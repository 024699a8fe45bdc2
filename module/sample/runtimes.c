// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/once.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "module/arch/arch.h"
#include "module/arch/lib/page.h"
#include "module/runtime/memory.h"
#include "module/sample/runtimes.h"
#include "module/sample/sampler.h"
#include "module/walker/step.h"

#define HINT_BITS	11
#define NO_RUNTIME	1UL
#define MAX_VMAS	2048
/* Definitions leave this part of a ring to the samples. */
#define RING_PER_SPARE_BYTE	16

/*
 * Generated code does not say whose it is. So, by a hash of the process, this has an address
 * in the code of its runtime; or, with NO_RUNTIME, when it was last found to have none. They
 * are only hints, so CPUs share them without a lock, and nothing has to clear them.
 */
static unsigned long hints[SP_NR_RUNTIME_CLASSES][1 << HINT_BITS];

/* A process that knew its hash could make its functions pass for another's. */
static u64 secret;

static struct sp_task_walk *task_walk(const struct sp_runtimes *rt)
{
	return container_of(rt->walk, struct sp_task_walk, walk);
}

static void begin(struct sp_runtimes *rt)
{
	const struct task_struct *task = task_walk(rt)->task;

	rt->process = sp_mix(sp_mix(secret + task->tgid, task->group_leader->start_time),
			     task->self_exec_id);
	rt->thread_pointer = sp_arch_thread_pointer(task);
	rt->pid = task_walk(rt)->pid;
	rt->tid = task->pid;
}

static bool open(struct sp_runtimes *rt, u64 address, struct sp_range *range)
{
	const struct vm_area_struct *vma = sp_task_memory_at(task_walk(rt), address);

	if (vma)
		*range = (struct sp_range) { vma->vm_start, vma->vm_end - vma->vm_start };
	return vma;
}

static bool read(struct sp_runtimes *rt, u64 address, void *to, size_t size)
{
	return sp_user_page_read(to, address, size);
}

/* Without the mmap lock, only a page that is present can tell. */
static enum sp_lookup locate_by_page(const struct sp_task_walk *user, u64 address, u32 *id,
				     u32 *offset)
{
	const struct sp_object *object;
	const struct inode *inode;
	u64 page;
	u8 byte;

	if (!sp_user_page_read(&byte, address, sizeof(byte)))
		return SP_LOOKUP_UNKNOWN;
	inode = sp_user_page_file(address, &page);
	if (!inode || page + PAGE_SIZE > U32_MAX)
		return SP_LOOKUP_NONE;
	object = sp_object_of_inode(inode, NULL, user->abi, 0);
	if (!object || (user->tool & ~READ_ONCE(object->offered)))
		return SP_LOOKUP_UNKNOWN;
	*id = object->id;
	*offset = page + offset_in_page(address);
	return SP_LOOKUP_FOUND;
}

static enum sp_lookup locate(struct sp_runtimes *rt, u64 address, u32 *id, u32 *offset)
{
	struct sp_task_walk *user = task_walk(rt);
	const struct vm_area_struct *vma;
	const struct sp_object *object;
	struct file *file;
	u64 at;

	if (!user->locked)
		return locate_by_page(user, address, id, offset);
	vma = vma_lookup(user->mm, address);
	file = vma && !(vma->vm_flags & (VM_SHARED | VM_IO | VM_PFNMAP)) ? vma->vm_file : NULL;
	if (!file || !S_ISREG(file_inode(file)->i_mode))
		return SP_LOOKUP_NONE;
	at = ((u64)vma->vm_pgoff << PAGE_SHIFT) + address - vma->vm_start;
	if (at > U32_MAX)
		return SP_LOOKUP_NONE;

	object = sp_object_of_inode(file->f_mapping->host, file, user->abi, user->tool);
	if (!object)
		return SP_LOOKUP_UNKNOWN;
	*id = object->id;
	*offset = at;
	return SP_LOOKUP_FOUND;
}

static unsigned long *hint_of(const struct sp_runtimes *rt, enum sp_runtime_class class)
{
	return &hints[class][rt->process % (1 << HINT_BITS)];
}

static void met(struct sp_runtimes *rt, enum sp_runtime_class class, u64 address)
{
	if (READ_ONCE(*hint_of(rt, class)) != address)
		WRITE_ONCE(*hint_of(rt, class), address);
}

static bool is_runtime(const struct sp_task_walk *user, const struct vm_area_struct *vma,
		       enum sp_runtime_class class)
{
	const struct stackprof_layout *layout;
	const struct sp_object *object;

	if (!vma || !(vma->vm_flags & VM_EXEC) || !vma->vm_file)
		return false;
	object = sp_object_of_inode(vma->vm_file->f_mapping->host, NULL, user->abi, 0);
	layout = object ? rcu_dereference(object->layout) : NULL;
	return layout && sp_layout_has_class(layout, class);
}

/* A runtime is in the program, or was mapped before most else, and so lies near the top. */
static unsigned long search(const struct sp_task_walk *user, enum sp_runtime_class class)
{
	VMA_ITERATOR(vmas, user->mm, user->mm->start_stack);
	const struct vm_area_struct *vma = vma_lookup(user->mm, user->mm->start_code);
	unsigned int i;

	for (i = 0; !is_runtime(user, vma, class); i++) {
		vma = vma_prev(&vmas);
		if (!vma || i == MAX_VMAS)
			return 0;
	}
	return vma->vm_start;
}

/* The walk is likely to come to that mapping, and then need not look it up again. */
static bool try_address(struct sp_walk *walk, unsigned long address, enum sp_runtime_class class,
			struct sp_mapping *found)
{
	const bool unsure = walk->unsure;
	const struct sp_mapping *mapping = sp_walk_mapping(walk, address);

	walk->unsure = unsure;
	if (!mapping || !mapping->layout || !sp_layout_has_class(mapping->layout, class))
		return false;
	*found = *mapping;
	return true;
}

/* A search that failed is not repeated within an epoch, unless a layout has been loaded. */
static bool find(struct sp_runtimes *rt, enum sp_runtime_class class, struct sp_mapping *found)
{
	const unsigned int generation = READ_ONCE(sp_layouts_loaded);
	const unsigned long none = sp_mix(rt->process + generation, sp_epoch()) | NO_RUNTIME;
	const struct sp_task_walk *user = task_walk(rt);
	unsigned long hint = READ_ONCE(*hint_of(rt, class));

	if (!generation || hint == none)
		return false;
	if (hint && !(hint & NO_RUNTIME) && try_address(rt->walk, hint, class, found))
		return true;
	if (!user->locked)
		return false;

	hint = search(user, class);
	WRITE_ONCE(*hint_of(rt, class), hint ?: none);
	return hint && try_address(rt->walk, hint, class, found);
}

static void *reserve(struct sp_task_walk *user, u32 size)
{
	struct sp_ring *ring = &user->writer->ring;

	return sp_ring_reserve(ring, size, ring->size / RING_PER_SPARE_BYTE);
}

static bool send(struct sp_runtimes *rt, const struct stackprof_record *record)
{
	struct sp_task_walk *user = task_walk(rt);
	void *sent = reserve(user, record->size);

	if (sent)
		sp_ring_add(&user->writer->ring, memcpy(sent, record, record->size), record->type,
			    record->size);
	return sent;
}

bool sp_send_overlay(struct sp_task_walk *user)
{
	const struct sp_overlay *overlay = user->walk.overlay;
	const u32 groups = overlay->head.nr_groups * sizeof(*overlay->groups);
	const u32 frames = overlay->head.nr_frames * sizeof(*overlay->frames);
	struct stackprof_overlay *sent = reserve(user, sizeof(*sent) + groups + frames);
	void *after = sent;

	if (!sent)
		return false;
	*sent = overlay->head;
	memcpy(after + sizeof(*sent), overlay->groups, groups);
	memcpy(after + sizeof(*sent) + groups, overlay->frames, frames);
	sp_ring_add(&user->writer->ring, &sent->record, STACKPROF_RECORD_OVERLAY,
		    sizeof(*sent) + groups + frames);
	return true;
}

static const struct sp_runtime_ops ops = { begin, open, read, locate, find, met, send };

struct sp_runtimes *sp_task_runtimes_new(struct sp_task_walk *user, unsigned int cpu)
{
	const u32 room = user->walk.max_frames;
	struct sp_runtimes *rt;

	rt = kvmalloc_node(sizeof(*rt) + room * (sizeof(struct stackprof_group) + sizeof(u64)),
			   GFP_KERNEL, cpu_to_node(cpu));
	if (!rt)
		return NULL;
	get_random_once(&secret, sizeof(secret));
	memset(rt, 0, sizeof(*rt));
	rt->overlay.groups = (struct stackprof_group *)(rt + 1);
	rt->overlay.frames = (u64 *)(rt->overlay.groups + room);
	sp_runtimes_init(rt, &ops, &user->walk);
	return rt;
}

void sp_task_runtimes_free(struct sp_runtimes *rt)
{
	kvfree(rt);
}
