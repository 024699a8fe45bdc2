// SPDX-License-Identifier: GPL-2.0
/* Loads unwind tables, within a budget of memory, and the layouts that go with them. */
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "module/object/internal.h"
#include "module/runtime/runtime.h"

#define IN_USE_TIME	(5 * HZ)

struct loaded_table {
	struct rcu_head rcu;
	struct stackprof_table table;	/* and all that follows it */
};

struct loaded_layout {
	struct rcu_head rcu;
	struct stackprof_layout layout;
};

unsigned int sp_layouts_loaded;

static struct stackprof_table *table_of(struct sp_object *object)
{
	return rcu_dereference_protected(object->table, lockdep_is_held(&sp_objects_mutex));
}

static void drop_layout(struct sp_object *object)
{
	struct stackprof_layout *layout = rcu_replace_pointer(object->layout, NULL,
							      lockdep_is_held(&sp_objects_mutex));
	struct loaded_layout *loaded;

	if (!layout)
		return;
	loaded = container_of(layout, struct loaded_layout, layout);
	kfree_rcu(loaded, rcu);
}

void sp_table_drop(struct sp_object *object)
{
	struct stackprof_table *table = table_of(object);
	struct loaded_table *loaded;

	drop_layout(object);
	if (!table)
		return;

	RCU_INIT_POINTER(object->table, NULL);
	sp_registry.table_bytes -= object->table_size;
	object->table_size = 0;
	object->keep = false;
	loaded = container_of(table, struct loaded_table, table);
	kvfree_rcu(loaded, rcu);
}

static bool fits(size_t size, size_t limit)
{
	return sp_registry.table_bytes + size <= limit;
}

/* The tools are asked again for a table that turns out to be needed after all. */
static bool make_room(size_t size)
{
	struct sp_object *object;
	bool in_use;

	if (fits(size, SP_USUAL_TABLE_BYTES))
		return true;

	sp_objects_note_use();
	list_for_each_entry(object, &sp_registry.known, known) {
		if (!table_of(object) || object->keep)
			continue;
		in_use = jiffies - READ_ONCE(object->used_at) < IN_USE_TIME;
		if (fits(size, in_use ? SP_MAX_TABLE_BYTES : SP_USUAL_TABLE_BYTES))
			continue;
		sp_table_drop(object);
		sp_object_rearm(object, ULONG_MAX);
	}
	return fits(size, SP_MAX_TABLE_BYTES);
}

static struct sp_object *object_of_descriptor(int fd, u8 abi, unsigned long tool)
{
	struct sp_object *object = ERR_PTR(-EINVAL);
	struct file *file = fget(fd);

	if (!file)
		return ERR_PTR(-EBADF);

	/* The mutex keeps the object from being evicted once RCU no longer does. */
	if (S_ISREG(file_inode(file)->i_mode)) {
		rcu_read_lock();
		object = sp_object_of_inode(d_real_inode(file->f_path.dentry), file, abi, tool);
		rcu_read_unlock();
		sp_objects_flush_pending();
	}
	fput(file);
	return object ?: ERR_PTR(-ENOMEM);
}

static struct sp_object *object_of_request(u32 id, int fd, u8 abi, unsigned long tool)
{
	sp_objects_flush_pending();
	return id ? sp_object_by_id(id) ?: ERR_PTR(-ENOENT) : object_of_descriptor(fd, abi, tool);
}

static int install(const struct stackprof_load *request, struct stackprof_table *table,
		   unsigned long tool)
{
	struct sp_object *object = object_of_request(request->id, request->fd, table->abi, tool);

	if (IS_ERR(object))
		return PTR_ERR(object);

	/* The CPUs' rule caches may hold rules from the one that is there. */
	if (table_of(object)) {
		if (object->keep || !(request->flags & STACKPROF_LOAD_KEEP))
			return -EEXIST;
		/* A tool has made it from the same file, and would take it away again. */
		object->keep = true;
		return -EALREADY;
	}
	if (!make_room(request->size))
		return -ENOSPC;

	sp_object_touch(object);
	object->table_size = request->size;
	object->keep = request->flags & STACKPROF_LOAD_KEEP;
	sp_registry.table_bytes += request->size;
	list_move_tail(&object->known, &sp_registry.known);
	rcu_assign_pointer(object->table, table);
	return 0;
}

int sp_table_load(const struct stackprof_load *request, unsigned long tool)
{
	struct loaded_table *loaded;
	void *table;
	int err;

	if (request->size > STACKPROF_TABLE_MAX_SIZE)
		return -E2BIG;
	if (request->size < sizeof(struct stackprof_table))
		return -EINVAL;

	loaded = kvmalloc(offsetof(struct loaded_table, table) + request->size, GFP_KERNEL);
	if (!loaded)
		return -ENOMEM;
	table = (void *)loaded + offsetof(struct loaded_table, table);

	/* Only our own copy is checked, and it never changes. */
	if (copy_from_user(table, u64_to_user_ptr(request->table), request->size)) {
		err = -EFAULT;
	} else if (sp_table_check(table, request->size)) {
		err = -EINVAL;
	} else {
		mutex_lock(&sp_objects_mutex);
		err = install(request, table, tool);
		mutex_unlock(&sp_objects_mutex);
	}
	if (err)
		kvfree(loaded);
	return err == -EALREADY ? 0 : err;
}

int sp_layout_load(const struct stackprof_load_layout *request, unsigned long tool)
{
	struct loaded_layout *loaded;
	struct sp_object *object;
	int err;

	if (!sp_layout_check(&request->layout))
		return -EINVAL;
	loaded = kmalloc(sizeof(*loaded), GFP_KERNEL);
	if (!loaded)
		return -ENOMEM;
	loaded->layout = request->layout;

	mutex_lock(&sp_objects_mutex);
	object = object_of_request(request->id, request->fd, request->layout.abi, tool);
	err = PTR_ERR_OR_ZERO(object);
	if (!err && rcu_access_pointer(object->layout))
		err = -EEXIST;
	if (!err) {
		rcu_assign_pointer(object->layout, &loaded->layout);
		WRITE_ONCE(sp_layouts_loaded, sp_layouts_loaded + 1 ?: 1);
	}
	mutex_unlock(&sp_objects_mutex);
	if (err)
		kfree(loaded);
	return err;
}
