// SPDX-License-Identifier: GPL-2.0
/* The interrupt's side of objects: finding them, and creating them at first sight. */
#include <linux/hashtable.h>
#include <linux/mm.h>

#include "module/arch/lib/vdso.h"
#include "module/base/compat.h"
#include "module/object/internal.h"

DEFINE_RAW_SPINLOCK(sp_objects_lock);

struct sp_object_queues sp_queues = {
	.spare = LIST_HEAD_INIT(sp_queues.spare),
	.pending = LIST_HEAD_INIT(sp_queues.pending),
};

static DEFINE_READ_MOSTLY_HASHTABLE(objects_by_key, 12);
static u32 last_id;

static s64 to_ns(struct timespec64 time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static __always_inline struct sp_object_key key_of(const struct inode *inode)
{
	return (struct sp_object_key) {
		.inode = inode,
		.ino = inode->i_ino,
		/* i_size_read() can spin for ever if we interrupted its writer. */
		.size = data_race(inode->i_size),
		.ctime_ns = to_ns(inode_get_ctime(inode)),
		.dev = inode->i_sb->s_dev,
		.generation = inode->i_generation,
	};
}

static __always_inline struct sp_object *find(const struct sp_object_key *key)
{
	struct sp_object *object;

	hash_for_each_possible_rcu(objects_by_key, object, by_key, (unsigned long)key->inode)
		if (object->key.inode == key->inode && object->key.ino == key->ino &&
		    object->key.ctime_ns == key->ctime_ns && object->key.size == key->size &&
		    object->key.dev == key->dev && object->key.generation == key->generation)
			return object;
	return NULL;
}

static struct sp_object *take_spare(const struct sp_object_key *key, u8 abi)
{
	struct sp_object *object;

	object = list_first_entry_or_null(&sp_queues.spare, struct sp_object, pending);
	if (!object || last_id == STACKPROF_OBJECT_ID_MAX) {
		sp_queues.nr_refused++;
		return NULL;
	}

	sp_queues.nr_spare--;
	list_move_tail(&object->pending, &sp_queues.pending);
	object->key = *key;
	object->id = ++last_id;
	object->abi = abi;
	object->used_at = sp_epoch();
	return object;
}

/* Give @file to the worker, with a new object if need be. */
static noinline struct sp_object *meet_file(const struct inode *inode, struct file *file, u8 abi,
					    unsigned long tool)
{
	const struct sp_object_key key = key_of(inode);
	struct sp_object *object;
	unsigned long flags;

	raw_spin_lock_irqsave(&sp_objects_lock, flags);
	object = find(&key);
	if (!object) {
		object = take_spare(&key, abi);
		if (object) {
			object->mtime_ns = to_ns(inode_get_mtime(key.inode));
			object->file = get_file(file);
			hash_add_rcu(objects_by_key, &object->by_key, (unsigned long)key.inode);
		}
	}
	if (object && (tool & ~object->offered)) {
		WRITE_ONCE(object->offered, object->offered | tool);
		object->waiting |= tool;
		if (!object->file) {
			object->file = get_file(file);
			list_move_tail(&object->pending, &sp_queues.pending);
		}
	}
	raw_spin_unlock_irqrestore(&sp_objects_lock, flags);

	sp_objects_kick();
	return object;
}

struct sp_object *sp_object_of_inode(const struct inode *inode, struct file *file, u8 abi,
				     unsigned long tool)
{
	const struct sp_object_key key = key_of(inode);
	struct sp_object *object = find(&key);

	if (likely(object && !(tool & ~READ_ONCE(object->offered))) || !file)
		return object;
	return meet_file(inode, file, abi, tool);
}

/* There is one vDSO for each ABI. */
static struct sp_object *find_vdso(u8 abi)
{
	struct sp_object *object;

	hash_for_each_possible_rcu(objects_by_key, object, by_key, 0UL)
		if (object->kind == STACKPROF_OBJECT_VDSO && object->abi == abi)
			return object;
	return NULL;
}

struct sp_object *sp_object_of_vdso(const struct mm_struct *mm, const struct vm_area_struct *vma,
				    u8 abi)
{
	struct sp_object_key key = {};
	struct sp_object *object;
	const void *image;
	unsigned long flags;

	image = sp_vdso_image(mm, vma, &key.size, &abi);
	object = find_vdso(abi);
	if (object || !image || !vma)
		return object;

	raw_spin_lock_irqsave(&sp_objects_lock, flags);
	object = find_vdso(abi);
	if (!object) {
		object = take_spare(&key, abi);
		if (object) {
			object->kind = STACKPROF_OBJECT_VDSO;
			object->image = image;
			hash_add_rcu(objects_by_key, &object->by_key, 0UL);
		}
	}
	raw_spin_unlock_irqrestore(&sp_objects_lock, flags);

	sp_objects_kick();
	return object;
}

void sp_object_want_file(struct sp_object *object, unsigned long tools)
{
	raw_spin_lock_irq(&sp_objects_lock);
	WRITE_ONCE(object->offered, object->offered & ~tools);
	raw_spin_unlock_irq(&sp_objects_lock);
}

void sp_object_rearm(struct sp_object *object, unsigned long tools)
{
	raw_spin_lock_irq(&sp_objects_lock);
	WRITE_ONCE(object->offered, object->offered & ~tools);
	atomic_long_andnot(tools, &object->told);
	raw_spin_unlock_irq(&sp_objects_lock);
}
