// SPDX-License-Identifier: GPL-2.0
/* What user space can learn of objects: who they are, and their contents. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/kdev_t.h>
#include <linux/shmem_fs.h>
#include <linux/string_helpers.h>

#include "module/base/compat.h"
#include "module/object/internal.h"

/* An id can reach the tool before the worker has run. */
static struct sp_object *lock_and_find(u32 id)
{
	mutex_lock(&sp_objects_mutex);
	sp_objects_flush_pending();
	return sp_object_by_id(id);
}

int sp_object_describe(struct stackprof_object *info)
{
	const struct sp_object *object = lock_and_find(info->id);

	if (object) {
		info->kind = object->kind;
		info->abi = object->abi;
		info->dev = new_encode_dev(object->key.dev);
		info->generation = object->key.generation;
		info->ino = object->key.ino;
		info->size = object->key.size;
		info->mtime_ns = object->mtime_ns;
		info->table_size = object->table_size;
		strscpy(info->path, object->path, sizeof(info->path));
	}
	mutex_unlock(&sp_objects_mutex);
	return object ? 0 : -ENOENT;
}

static struct file *open_image(const void *image, size_t size)
{
	struct file *copy = shmem_file_setup("vdso", size, SP_NO_SHMEM_FLAGS), *opened;
	loff_t position = 0;
	ssize_t written;

	if (IS_ERR(copy))
		return copy;
	written = kernel_write(copy, image, size, &position);
	opened = written == size ? dentry_open(&copy->f_path, O_RDONLY, current_cred()) :
		 ERR_PTR(written < 0 ? written : -ENOMEM);
	fput(copy);
	return opened;
}

struct file *sp_object_open(u32 id, unsigned long tool)
{
	struct sp_object *object = lock_and_find(id);
	const void *image = NULL;
	struct path held = {};
	struct file *opened;
	size_t size = 0;

	if (object && (object->holders & tool)) {
		held = object->held;
		path_get(&held);
		sp_object_release_hold(object, tool);
	}
	if (object) {
		image = object->image;
		size = object->key.size;
	}
	/* Opening can wait on a file system for as long as that likes. */
	mutex_unlock(&sp_objects_mutex);

	if (image)
		return open_image(image, size);
	if (!held.dentry)
		return ERR_PTR(object ? -ESTALE : -ENOENT);

	opened = dentry_open(&held, O_RDONLY | O_LARGEFILE | O_NONBLOCK, current_cred());
	path_put(&held);
	return opened;
}

int sp_object_reoffer(unsigned long id, unsigned long tool)
{
	struct sp_object *object = lock_and_find(id <= STACKPROF_OBJECT_ID_MAX ? id : 0);

	if (object)
		sp_object_want_file(object, tool);
	mutex_unlock(&sp_objects_mutex);
	return object ? 0 : -ENOENT;
}

int sp_objects_show(struct seq_file *out, const void *data)
{
	const struct sp_object *object;

	mutex_lock(&sp_objects_mutex);
	list_for_each_entry(object, &sp_registry.known, known) {
		seq_printf(out, "%u dev=%x ino=%llu generation=%u size=%llu mtime_ns=%lld table=%u ",
			   object->id, new_encode_dev(object->key.dev), object->key.ino,
			   object->key.generation, object->key.size, object->mtime_ns,
			   object->table_size);
		seq_escape_str(out, object->path,
			       ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, "\\");
		seq_putc(out, '\n');
	}
	mutex_unlock(&sp_objects_mutex);
	return 0;
}

void sp_objects_show_stats(struct seq_file *out)
{
	seq_printf(out, "objects %u\nobjects_evicted %lu\nobjects_refused %lu\ntable_bytes %zu\n",
		   READ_ONCE(sp_registry.nr_known), READ_ONCE(sp_registry.nr_evicted),
		   READ_ONCE(sp_queues.nr_refused), READ_ONCE(sp_registry.table_bytes));
}
