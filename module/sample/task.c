// SPDX-License-Identifier: GPL-2.0
/*
 * With the mmap lock, mappings come from VMAs. When it is busy, which it is for a
 * good share of samples, the VMA tree must not be touched, and a remembered
 * mapping may be stale. But a present page knows its own file and offset, and
 * pages that hold return addresses nearly always are present.
 */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include "module/arch/arch.h"
#include "module/arch/lib/page.h"
#include "module/base/compat.h"
#include "module/sample/maps.h"
#include "module/sample/sampler.h"

#define FEW_PAGES	16

static struct sp_task_walk *task_walk(struct sp_walk *walk)
{
	return container_of(walk, struct sp_task_walk, walk);
}

/* If the ring is full, the next walk tries again. */
static noinline void tell_tool(struct sp_task_walk *user, struct sp_object *object)
{
	struct sp_ring *ring = &user->writer->ring;
	struct stackprof_sighting *sighting = sp_ring_reserve(ring, sizeof(*sighting), 0);

	if (!sighting)
		return;
	atomic_long_or(user->tool, &object->told);
	*sighting = (struct stackprof_sighting) { .id = object->id };
	sp_ring_add(ring, &sighting->record, STACKPROF_RECORD_OBJECT, sizeof(*sighting));
	sp_ring_publish(ring);
	sp_channel_wake(user->sampler->channel);
}

void sp_tell_of_program(struct sp_task_walk *user, struct file *file)
{
	const u8 abi = sp_arch_user_regs(&user->walk, current, task_pt_regs(current));
	struct sp_object *object;

	rcu_read_lock();
	object = sp_object_of_inode(d_real_inode(file->f_path.dentry), file, abi, user->tool);
	if (object && (user->tool & ~atomic_long_read(&object->told)))
		tell_tool(user, object);
	rcu_read_unlock();
}

static __always_inline enum sp_lookup found(struct sp_task_walk *user,
					    const struct stackprof_map *map,
					    struct sp_object *object, struct sp_mapping *mapping)
{
	const struct stackprof_layout *layout;

	mapping->start = map->start;
	mapping->size = map->size;
	mapping->offset = map->offset;
	mapping->object = 0;
	mapping->table = NULL;
	mapping->layout = NULL;
	if (!object)
		return SP_LOOKUP_FOUND;

	mapping->object = object->id;
	mapping->table = rcu_dereference(object->table);
	layout = rcu_dereference(object->layout);
	if (unlikely(layout) && user->runtimes && layout->abi == user->abi)
		mapping->layout = layout;
	sp_object_touch(object);
	if (unlikely(!user->tool))
		sp_stream_uses_object(object, &user->announced);
	else if (unlikely(!(atomic_long_read(&object->told) & user->tool)))
		tell_tool(user, object);
	return SP_LOOKUP_FOUND;
}

static enum sp_lookup find_by_vma(struct sp_walk *walk, u64 address, struct sp_mapping *mapping)
{
	struct sp_task_walk *user = task_walk(walk);
	const struct vm_area_struct *vma = vma_lookup(user->mm, address);
	struct stackprof_map map;
	struct sp_object *object;
	enum sp_lookup lookup;

	lookup = vma ? sp_map_of_vma(vma, user->abi, user->tool, &map, &object) : SP_LOOKUP_NONE;
	return lookup == SP_LOOKUP_FOUND ? found(user, &map, object, mapping) : lookup;
}

static enum sp_lookup find_by_page(struct sp_walk *walk, u64 address, struct sp_mapping *mapping)
{
	struct sp_task_walk *user = task_walk(walk);
	struct stackprof_map map = { sp_arch_vdso_start(user->mm) };
	struct sp_object *object = sp_object_of_vdso(user->mm, NULL, user->abi);
	const struct inode *inode;
	u64 offset;

	if (object && map.start && address - map.start < object->key.size) {
		map.size = object->key.size;
		return found(user, &map, object, mapping);
	}
	if (address >= TASK_SIZE)
		return SP_LOOKUP_NONE;

	inode = sp_user_page_file(address, &offset);
	object = inode ? sp_object_of_inode(inode, NULL, user->abi, 0) : NULL;
	/* The tool could not open the file; a spill has the worker fetch it. */
	if (!object || (user->tool & ~READ_ONCE(object->offered)) || offset + PAGE_SIZE > U32_MAX)
		return SP_LOOKUP_UNKNOWN;

	map = (struct stackprof_map) { address & PAGE_MASK, PAGE_SIZE, offset };
	return found(user, &map, object, mapping);
}

static enum stackprof_end read_by_page(struct sp_walk *walk, u64 address, void *to, size_t size)
{
	return sp_user_page_read(to, address, size) ? 0 : STACKPROF_END_UNREADABLE;
}

static bool read_code(struct sp_walk *walk, const struct sp_mapping *mapping, u64 address,
		      void *to, size_t size)
{
	return sp_user_page_read(to, address, size);
}

static const struct sp_walk_ops by_vma_and_page = { find_by_vma, read_by_page, read_code };

static const struct vm_area_struct *ordinary_memory_at(struct mm_struct *mm, unsigned long address)
{
	const struct vm_area_struct *vma = vma_lookup(mm, address);

	return vma && !(vma->vm_flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP)) ? vma : NULL;
}

/* A copy of no bytes still checks that the task's page tables are the ones loaded. */
static bool page_tables_are_loaded(struct sp_walk *walk, unsigned long address)
{
	return !copy_from_user_nofault(&walk->window, (const void __user *)address, 0);
}

static bool open_window(struct sp_walk *walk, unsigned long address)
{
	const struct vm_area_struct *vma = ordinary_memory_at(task_walk(walk)->mm, address);

	if (vma && page_tables_are_loaded(walk, address)) {
		walk->window.start = vma->vm_start;
		walk->window.size = vma->vm_end - vma->vm_start;
	}
	return vma;
}

/* A window that is open shows that loads work. */
const struct vm_area_struct *sp_task_memory_at(struct sp_task_walk *user, unsigned long address)
{
	if (!user->locked || !user->walk.window.size)
		return NULL;
	return ordinary_memory_at(user->mm, address);
}

/* For a stack of a few pages, the page tables answer sooner than the tree of VMAs. */
static void open_first_window(struct sp_task_walk *user, const struct sp_sample *sample)
{
	struct sp_walk *walk = &user->walk;
	const unsigned long sp = walk->regs.r[walk->abi->sp];
	const unsigned long reach = sp_stack_reach(user, sp);

	if (sample->from_user_mode && reach < FEW_PAGES * PAGE_SIZE && sp < TASK_SIZE_MAX &&
	    sp_user_pages_are_memory(sp, sp + reach)) {
		walk->window.start = sp;
		walk->window.size = reach;
	} else {
		open_window(walk, sp);
	}
}

static enum stackprof_end read_by_vma(struct sp_walk *walk, u64 address, void *to, size_t size)
{
	if (address - walk->window.start >= walk->window.size && !open_window(walk, address))
		return STACKPROF_END_UNREADABLE;
	if (!copy_from_user_nofault(to, (const void __user *)(unsigned long)address, size))
		return 0;

	/*
	 * A present page faults too if it was aged or marked by the NUMA balancer, or just
	 * after a task switch. Each further load through the window would take a fault.
	 */
	walk->window.size = 0;
	walk->ops = &by_vma_and_page;
	return read_by_page(walk, address, to, size);
}

static const struct sp_walk_ops by_vma = { find_by_vma, read_by_vma, read_code };
static const struct sp_walk_ops by_page = { find_by_page, read_by_page, read_code };

static void start_at_top(struct sp_task_walk *user)
{
	user->walk.flags = STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT;
	user->abi = sp_arch_user_regs(&user->walk, user->task, user->regs);
	user->walk.regs.pc = (unsigned long)(user->walk.regs.pc - user->displacement);
	user->walk.nr_kept = 0;
}

/* The tool then merges any overlay, so that is no longer the walk's. */
static void spill_walk(struct sp_task_walk *user, struct sp_sample *sample)
{
	struct sp_walk *walk = &user->walk;

	if (walk->spill_reason == SP_SPILL_REASON_RESTART)
		start_at_top(user);

	if ((walk->overlay && !sp_send_overlay(user)) || !sp_spill(user, sample)) {
		sample->user_end = STACKPROF_END_SPILL_LIMIT;
		return;
	}
	sample->flags |= STACKPROF_SAMPLE_SPILLED | (walk->overlay ? STACKPROF_SAMPLE_OVERLAID : 0);
	walk->overlay = NULL;
}

static noinline void finish_cut_walk(struct sp_task_walk *user, struct sp_sample *sample)
{
	if (user->runtimes)
		sp_runtimes_seek_overlay(user->runtimes);
	if (user->walk.spill_reason)
		spill_walk(user, sample);
}

/* On PREEMPT_RT the lock cannot be released from an interrupt. */
static bool try_lock(const struct sp_task_walk *user)
{
	/* The mmap_read_*() wrappers have tracepoints that are not safe here. */
	return !IS_ENABLED(CONFIG_PREEMPT_RT) && !user->lockless &&
	       down_read_trylock(&user->mm->mmap_lock);
}

static __always_inline void walk_user(struct sp_task_walk *user, struct sp_sample *sample)
{
	struct sp_walk *walk = &user->walk;

	start_at_top(user);
	user->locked = try_lock(user);
	walk->ops = user->locked ? &by_vma : &by_page;
	walk->can_spill = user->spills && user->abi != STACKPROF_ABI_NONE;
	walk->frames = sample->frames + sample->nr_kernel;
	walk->window.size = 0;
	user->pid = sample->pid;

	pagefault_disable();
	if (user->locked)
		open_first_window(user, sample);
	sample->user_end = sp_walk_user(walk);
	sample->nr_user = walk->nr_frames;
	if (unlikely(sample->user_end))
		finish_cut_walk(user, sample);
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && walk->unsure && !walk->spill_reason)
		sp_maps_request(user->sampler->maps, user->mm, user->abi, NULL);
	pagefault_enable();

	if (user->locked)
		up_read(&user->mm->mmap_lock);
	if (unlikely(walk->overlay)) {
		sample->nr_user = sp_overlay_merge(walk->overlay, walk->frames, sample->nr_user,
						   walk->max_frames, &sample->user_end);
		walk->overlay = NULL;
	}
}

/* The stack of a joined thread, or of a vfork() child, is in use again before the mm is dropped. */
static bool has_left(const struct task_struct *task)
{
	return unlikely(task->flags & PF_EXITING) && (!task->mm || sp_task_released_mm(task));
}

enum stackprof_end sp_task_lacks_user_part(const struct task_struct *task)
{
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER))
		return STACKPROF_END_ABSENT;
	/* In exec, the mm, the page tables and the registers change at different times. */
	if (task->in_execve || has_left(task))
		return STACKPROF_END_NOUSER;
	return task->mm ? 0 : STACKPROF_END_ABSENT;
}

/* The instruction under a uprobe's breakpoint runs in a slot that has no file. */
static __always_inline unsigned long displacement_of(struct task_struct *task)
{
#ifdef CONFIG_UPROBES
	const struct uprobe_task *utask = task->utask;

	if (unlikely(utask) && utask->xol_vaddr &&
	    instruction_pointer(task_pt_regs(task)) - utask->xol_vaddr < UPROBE_XOL_SLOT_BYTES)
		return utask->xol_vaddr - utask->vaddr;
#endif
	return 0;
}

/* Under RCU. Returns whether there is something to walk. */
static __always_inline bool choose_task(struct sp_task_walk *user, struct sp_sample *sample,
					struct task_struct *task)
{
	user->task = task;
	user->mm = current->mm;
	sample->nr_user = 0;
	sample->user_end = sp_task_lacks_user_part(task);
	if (sample->user_end)
		return false;
	user->displacement = displacement_of(task);
	if (sample->nr_kernel && sp_arch_user_regs_torn(task, sample->frames, sample->nr_kernel))
		sample->user_end = STACKPROF_END_BAD_FRAME;
	return !sample->user_end;
}

void sp_walk_current(struct sp_task_walk *user, struct sp_sample *sample)
{
	rcu_read_lock();
	user->regs = task_pt_regs(current);
	if (choose_task(user, sample, current))
		walk_user(user, sample);
	rcu_read_unlock();
}

void sp_walk_prepare_blocked(struct sp_task_walk *user, struct sp_sample *sample,
			     struct task_struct *task, struct pt_regs *regs)
{
	rcu_read_lock();
	user->regs = regs;
	if (choose_task(user, sample, task))
		*regs = *task_pt_regs(task);
	rcu_read_unlock();
}

void sp_walk_blocked(struct sp_task_walk *user, struct sp_sample *sample)
{
	rcu_read_lock();
	if (!sample->user_end)
		walk_user(user, sample);
	rcu_read_unlock();
}

int sp_task_walk_init(struct sp_task_walk *user, struct sp_sampler *sampler, unsigned int cpu)
{
	struct sp_channel *channel = sampler->channel;

	memset(user, 0, sizeof(*user));
	user->walk.cache = kvzalloc_node(sizeof(*user->walk.cache), GFP_KERNEL, cpu_to_node(cpu));
	user->walk.unwinder = sampler->settings.user_unwinder;
	user->walk.max_frames = sampler->settings.max_depth;
	user->walk.scan_depth = sampler->settings.scan_depth;
	user->sampler = sampler;
	user->tool = sampler->tool;
	user->writer = channel ? sp_channel_writer(channel, cpu) : NULL;
	user->spills = channel && channel->spills;
	if (!user->walk.cache || (channel && !user->writer))
		return -ENOMEM;

	/* Trace events cannot define functions, since any of them may be filtered out. */
	if (!channel || user->walk.unwinder > STACKPROF_UNWINDER_TABLE)
		return 0;
	user->runtimes = sp_task_runtimes_new(user, cpu);
	return user->runtimes ? 0 : -ENOMEM;
}

void sp_task_walk_free(struct sp_task_walk *user)
{
	kvfree(user->walk.cache);
	user->walk.cache = NULL;
	sp_task_runtimes_free(user->runtimes);
	user->runtimes = NULL;
}
