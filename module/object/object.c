// SPDX-License-Identifier: GPL-2.0
/* The interrupt's side of objects: finding them, and creating them at first sight. */
#include <linux/hashtable.h>
#include <linux/mm.h>

#include "module/arch/arch.h"
#include "module/compat.h"
#include "module/object/internal.h"
#include "module/spill.h"

DEFINE_RAW_SPINLOCK(sp_objects_lock);
bool sp_tool_attached __read_mostly;

struct sp_object_queues sp_queues = {
	.spare = LIST_HEAD_INIT(sp_queues.spare),
	.pending = LIST_HEAD_INIT(sp_queues.pending),
	.wanted = LIST_HEAD_INIT(sp_queues.wanted),
};

static DEFINE_READ_MOSTLY_HASHTABLE(objects_by_key, 12);
static u32 last_id;

static s64 to_ns(struct timespec64 time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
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
	return object;
}

/* Give @file to the worker, with a new object if need be. */
static noinline struct sp_object *meet_file(struct sp_object_key key, struct file *file, u8 abi)
{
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
	} else if (object->needs_file) {
		WRITE_ONCE(object->needs_file, false);
		if (!object->file) {
			object->file = get_file(file);
			list_move_tail(&object->pending, &sp_queues.pending);
		}
	}
	raw_spin_unlock_irqrestore(&sp_objects_lock, flags);

	sp_objects_kick();
	return object;
}

struct sp_object *sp_object_of_inode(const struct inode *inode, struct file *file, u8 abi)
{
	const struct sp_object_key key = {
		.inode = inode,
		.ino = inode->i_ino,
		/* i_size_read() can spin for ever if we interrupted its writer. */
		.size = data_race(inode->i_size),
		.ctime_ns = to_ns(inode_get_ctime(inode)),
		.dev = inode->i_sb->s_dev,
		.generation = inode->i_generation,
	};
	struct sp_object *object = find(&key);

	if (likely(object && !READ_ONCE(object->needs_file)) || !file)
		return object;
	return meet_file(key, file, abi);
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

/* A vDSO's pages are a stretch of the kernel's image. Anything can be mapped where one was. */
static const void *image_of(struct vm_area_struct *vma, u64 *size)
{
	const struct vm_special_mapping *special = vma->vm_private_data;
	const char *name = vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;

	if (!name || strcmp(name, "[vdso]") || !special->pages)
		return NULL;
	*size = vma->vm_end - vma->vm_start;
	return page_address(special->pages[0]);
}

struct sp_object *sp_object_of_vdso(const struct mm_struct *mm, const struct vm_area_struct *vma,
				    u8 abi)
{
	struct sp_object_key key = {};
	struct sp_object *object;
	const void *image;
	unsigned long flags;

	image = sp_arch_vdso_image(mm, &key.size, &abi);
	object = find_vdso(abi);
	if (!object && !image && vma)
		image = image_of((struct vm_area_struct *)vma, &key.size);
	if (object || !image)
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

bool sp_vdso_read(const struct mm_struct *mm, u8 abi, void *to, unsigned long address, size_t size)
{
	const struct sp_object *object = sp_object_of_vdso(mm, NULL, abi);
	const unsigned long offset = address - sp_arch_vdso_start(mm);

	if (!object || offset >= object->key.size || size > object->key.size - offset)
		return false;
	memcpy(to, object->image + offset, size);
	return true;
}

void sp_object_want_table(struct sp_object *object)
{
	unsigned long flags;

	if (!sp_tool_attached || READ_ONCE(object->asked))
		return;

	raw_spin_lock_irqsave(&sp_objects_lock, flags);
	if (!object->asked)
		list_move_tail(&object->wanted, &sp_queues.wanted);
	WRITE_ONCE(object->asked, true);
	raw_spin_unlock_irqrestore(&sp_objects_lock, flags);
	sp_spills_wake();
}

void sp_object_rearm(struct sp_object *object)
{
	raw_spin_lock_irq(&sp_objects_lock);
	/* An evicted object is out of the hash, and must stay off the lists. */
	if (hash_hashed(&object->by_key)) {
		WRITE_ONCE(object->needs_file, sp_tool_attached);
		WRITE_ONCE(object->asked, false);
		list_del_init(&object->wanted);
	}
	raw_spin_unlock_irq(&sp_objects_lock);
}

void sp_object_want_file(struct sp_object *object)
{
	raw_spin_lock_irq(&sp_objects_lock);
	if (hash_hashed(&object->by_key) && !object->image)
		WRITE_ONCE(object->needs_file, sp_tool_attached);
	raw_spin_unlock_irq(&sp_objects_lock);
}
