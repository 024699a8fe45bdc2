// SPDX-License-Identifier: GPL-2.0
/* The sleeping side of objects: naming new ones, letting go of files, and eviction. */
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "module/base/compat.h"
#include "module/object/internal.h"

/*
 * A held file keeps its file system busy. A tool that is this far behind goes by the path.
 * A sample in the second half of this time renews the hold.
 */
#define HOLD_TIME	(10 * HZ)

#define LEAST_FILES	64
#define MOST_FILES	65536

static unsigned int max_files = 8192;

static int set_max_files(const char *text, const struct kernel_param *parameter)
{
	return param_set_uint_minmax(text, parameter, LEAST_FILES, MOST_FILES);
}

module_param_call(max_files, set_max_files, param_get_uint, &max_files, 0444);
MODULE_PARM_DESC(max_files, "executable files to remember, from 64 to 65536 (default 8192)");

/* Guards sp_registry, and what is done to objects in task context. */
DEFINE_MUTEX(sp_objects_mutex);
struct sp_object_registry sp_registry = { .known = LIST_HEAD_INIT(sp_registry.known) };
struct workqueue_struct *sp_workqueue;

static DEFINE_HASHTABLE(objects_by_id, 10);
static const char no_path[] = "[unknown]";
static void (*report_name)(const struct sp_object *object);
static unsigned long attached_tools;

static void run_worker(struct work_struct *work);
static void expire_holds(struct work_struct *work);
static DECLARE_WORK(worker, run_worker);
static DECLARE_DELAYED_WORK(expiry, expire_holds);

void sp_objects_kick(void)
{
	queue_work(sp_workqueue, &worker);
}

struct sp_object *sp_object_by_id(u32 id)
{
	struct sp_object *object;

	hash_for_each_possible(objects_by_id, object, by_id, id)
		if (object->id == id)
			return object;
	return NULL;
}

static const char *path_of(struct file *file)
{
	static const char deleted[] = " (deleted)";
	static char buffer[PATH_MAX];
	const struct path *path = file_user_path(file);
	char *text = d_path(path, buffer, sizeof(buffer));
	size_t length;

	if (IS_ERR(text))
		return no_path;

	length = strlen(text);
	if ((d_unlinked(path->dentry) || !file_inode(file)->i_nlink) &&
	    length >= sizeof(deleted) && !strcmp(text + length - strlen(deleted), deleted))
		length -= strlen(deleted);
	text[length] = '\0';
	return text + length - min_t(size_t, length, STACKPROF_PATH_LEN - 1);
}

static void name_object(struct sp_object *object, struct file *file)
{
	const char *path = kstrdup(file ? path_of(file) : "[vdso]", GFP_KERNEL);

	if (file)
		sp_object_read_build_id(object, file);
	/* Pairs with sp_object_path(). */
	smp_store_release(&object->path, path ?: no_path);
	report_name(object);
}

void sp_object_release_hold(struct sp_object *object, unsigned long tools)
{
	object->holders &= ~tools;
	if (object->holders || !object->held.dentry)
		return;
	path_put(&object->held);
	object->held = (struct path) {};
}

/* A path, unlike the file, does not keep its owner's locks. */
static void hold(struct sp_object *object, struct file *file, unsigned long tools)
{
	tools |= object->holders;
	sp_object_release_hold(object, tools);
	object->holders = tools;
	object->held = file->f_path;
	path_get(&object->held);
	object->held_until = jiffies + HOLD_TIME;
	queue_delayed_work(sp_workqueue, &expiry, HZ);
}

static void expire_holds(struct work_struct *work)
{
	struct sp_object *object;

	mutex_lock(&sp_objects_mutex);
	list_for_each_entry(object, &sp_registry.known, known) {
		if (!object->held.dentry)
			continue;
		if (time_before(jiffies, object->held_until)) {
			if (time_after(jiffies, object->held_until - HOLD_TIME / 2))
				sp_object_want_file(object, object->holders);
			queue_delayed_work(sp_workqueue, &expiry, HZ);
			continue;
		}
		sp_object_rearm(object, object->holders);
		sp_object_release_hold(object, object->holders);
	}
	mutex_unlock(&sp_objects_mutex);
}

static bool register_pending(void)
{
	struct sp_object *object;
	unsigned long waiting = 0;
	struct file *file = NULL;

	raw_spin_lock_irq(&sp_objects_lock);
	object = list_first_entry_or_null(&sp_queues.pending, struct sp_object, pending);
	if (object) {
		list_del_init(&object->pending);
		swap(file, object->file);
		swap(waiting, object->waiting);
	}
	raw_spin_unlock_irq(&sp_objects_lock);
	if (!object)
		return false;

	if (!object->path) {
		name_object(object, file);
		hash_add(objects_by_id, &object->by_id, object->id);
		list_add_tail(&object->known, &sp_registry.known);
		object->noted_at = READ_ONCE(object->used_at);
		sp_registry.nr_known++;
	}
	if (waiting)
		hold(object, file, waiting);
	if (file)
		fput(file);
	return true;
}

static int restock(void)
{
	struct sp_object *object;

	while (READ_ONCE(sp_queues.nr_spare) < SP_SPARE_OBJECTS) {
		object = kzalloc(sizeof(*object), GFP_KERNEL);
		if (!object)
			return -ENOMEM;

		raw_spin_lock_irq(&sp_objects_lock);
		list_add(&object->pending, &sp_queues.spare);
		sp_queues.nr_spare++;
		raw_spin_unlock_irq(&sp_objects_lock);
	}
	return 0;
}

int sp_objects_flush_pending(void)
{
	while (register_pending())
		cond_resched();
	return restock();
}

/* Samples take no lock, so they cannot keep the list in order themselves. */
void sp_objects_note_use(void)
{
	struct sp_object *object, *next;
	unsigned long used_at;
	LIST_HEAD(used);

	list_for_each_entry_safe(object, next, &sp_registry.known, known) {
		used_at = READ_ONCE(object->used_at);
		if (object->noted_at != used_at)
			list_move_tail(&object->known, &used);
		object->noted_at = used_at;
	}
	list_splice_tail(&used, &sp_registry.known);
}

/* Samples may still hold it, but only one that is in the hash is given to the worker. */
static bool unhash(struct sp_object *object)
{
	bool idle;

	raw_spin_lock_irq(&sp_objects_lock);
	idle = list_empty(&object->pending);
	if (idle)
		hash_del_rcu(&object->by_key);
	raw_spin_unlock_irq(&sp_objects_lock);
	return idle;
}

static void evict_down_to(unsigned int limit)
{
	struct sp_object *object, *next;
	LIST_HEAD(evicted);

	list_for_each_entry_safe(object, next, &sp_registry.known, known) {
		if (sp_registry.nr_known <= limit)
			break;
		if ((object->keep && limit) || !unhash(object))
			continue;
		hash_del(&object->by_id);
		list_move(&object->known, &evicted);
		sp_registry.nr_known--;
		sp_registry.nr_evicted++;
	}

	synchronize_rcu();
	list_for_each_entry_safe(object, next, &evicted, known) {
		sp_table_drop(object);
		sp_object_release_hold(object, ULONG_MAX);
		if (object->path != no_path)
			kfree(object->path);
		kfree(object);
	}
}

static void run_worker(struct work_struct *work)
{
	mutex_lock(&sp_objects_mutex);
	sp_objects_flush_pending();
	if (sp_registry.nr_known > max_files) {
		sp_objects_note_use();
		evict_down_to(max_files / 8 * 7);
	}
	mutex_unlock(&sp_objects_mutex);
}

int sp_objects_start(void)
{
	int err;

	mutex_lock(&sp_objects_mutex);
	err = restock();
	mutex_unlock(&sp_objects_mutex);
	return err;
}

void sp_objects_stop(void)
{
	flush_work(&worker);
}

unsigned long sp_objects_attach(void)
{
	unsigned long tool;

	mutex_lock(&sp_objects_mutex);
	tool = BIT(ffz(attached_tools)) & GENMASK(STACKPROF_MAX_SESSIONS - 1, 0);
	attached_tools |= tool;
	mutex_unlock(&sp_objects_mutex);
	return tool;
}

void sp_objects_detach(unsigned long tool)
{
	struct sp_object *object;

	mutex_lock(&sp_objects_mutex);
	sp_objects_flush_pending();
	attached_tools &= ~tool;
	list_for_each_entry(object, &sp_registry.known, known) {
		if (!attached_tools && !object->keep)
			sp_table_drop(object);
		sp_object_release_hold(object, tool);
		sp_object_rearm(object, tool);
	}
	mutex_unlock(&sp_objects_mutex);
}

int sp_objects_init(void (*on_named)(const struct sp_object *object))
{
	report_name = on_named;
	sp_workqueue = alloc_workqueue("stackprof", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return sp_workqueue ? 0 : -ENOMEM;
}

void sp_objects_exit(void)
{
	struct sp_object *object, *next;

	cancel_delayed_work_sync(&expiry);
	destroy_workqueue(sp_workqueue);
	mutex_lock(&sp_objects_mutex);
	evict_down_to(0);
	mutex_unlock(&sp_objects_mutex);
	list_for_each_entry_safe(object, next, &sp_queues.spare, pending)
		kfree(object);
}
