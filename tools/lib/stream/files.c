// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/elf/untrusted.h"
#include "lib/recording/outfile.h"
#include "lib/stream/files.h"

/*
 * Files up to this size are copied, so that they keep their names if they are
 * rewritten in place, and do not keep their file system busy.
 */
#define MAX_COPY_BYTES	(16U << 20)
/* The reader of the rings copies the small ones, and runs only so far ahead. */
#define MAX_EARLY_BYTES	(1U << 20)
#define MAX_EARLY_FILES	64
#define MAX_KEPT_BYTES	(512U << 20)
#define MAX_KEPT_FILES	2048

/**
 * struct file - one object
 * @object: what the module knows of it
 * @fd: its contents, or -1
 * @is_copy: @fd is a private copy
 * @is_early: it counts in &files.nr_early
 * @tried_table: @table is what it is going to be
 * @tried_evaluator: likewise
 * @table: or NULL
 * @evaluator: or NULL
 * @bytes: memory that it holds
 * @link: in the list of all, most recently used first
 */
struct file {
	struct stackprof_object object;
	int fd;
	bool is_copy;
	bool is_early;
	bool tried_table;
	bool tried_evaluator;
	GBytes *table;
	struct cfi_evaluator *evaluator;
	size_t bytes;
	GList link;
};

/*
 * @lock guards @by_id, @recent, @fresh, @nr_early and each file's @fd, @is_copy and
 * @is_early. Once a file is in @by_id, only the unwinding thread changes its @fd or
 * @is_copy or frees it, so that thread can use them unlocked.
 */
struct files {
	int control;
	GMutex lock;
	GHashTable *by_id;
	GQueue recent;
	GQueue fresh;
	unsigned int nr_early;
	size_t bytes;
};

bool file_is_unchanged(int fd, const struct stackprof_object *object)
{
	struct stat status;

	/* Not the ctime: unlinking and renaming change it too. */
	return !fstat(fd, &status) && status.st_size == object->size &&
	       (object->kind == STACKPROF_OBJECT_VDSO ||
		status.st_mtim.tv_sec * (s64)NSEC_PER_SEC + status.st_mtim.tv_nsec ==
		object->mtime_ns);
}

/* Where the module cannot show the vDSO, there is only one, and we have it too. */
static int open_own_vdso(size_t size)
{
	const void *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd >= 0 && (!image || !write_all(fd, image, size))) {
		close(fd);
		return -1;
	}
	return fd;
}

static int open_by_path(const struct stackprof_object *object)
{
	int fd = untrusted_open(NULL, object->path, LINKS_REFUSED);
	struct stat status;

	if (fd >= 0 && (fstat(fd, &status) || status.st_ino != object->ino)) {
		close(fd);
		return -1;
	}
	return fd;
}

static int open_contents(int control, struct stackprof_object *object)
{
	int fd;

	if (ioctl(control, STACKPROF_IOC_OBJECT, object) && !object->path[0])
		return -1;

	fd = ioctl(control, STACKPROF_IOC_OPEN, (unsigned long)object->id);
	if (fd < 0)
		fd = object->kind == STACKPROF_OBJECT_VDSO ? open_own_vdso(object->size) :
		     open_by_path(object);
	if (fd >= 0 && !file_is_unchanged(fd, object)) {
		close(fd);
		return -1;
	}
	return fd;
}

static int copy_contents(const struct file *file, size_t max_size)
{
	const size_t size = file->object.size;
	off_t copied = 0;
	int copy;

	if (file->fd < 0 || size > max_size)
		return -1;
	copy = memfd_create("stackprof", MFD_CLOEXEC);
	if (copy < 0)
		return -1;
	while (copied < size && sendfile(copy, file->fd, &copied, size - copied) > 0)
		;
	if (copied < size || !file_is_unchanged(file->fd, &file->object)) {
		close(copy);
		return -1;
	}
	return copy;
}

static void use_copy(struct file *file, int copy)
{
	close(file->fd);
	file->fd = copy;
	file->is_copy = true;
}

/* With the lock. */
static struct file *find_file(struct files *files, u32 id)
{
	struct file *file = g_hash_table_lookup(files->by_id, GUINT_TO_POINTER(id));

	if (file) {
		g_queue_unlink(&files->recent, &file->link);
	} else {
		file = g_new0(struct file, 1);
		file->object.id = id;
		file->link.data = file;
		file->fd = open_contents(files->control, &file->object);
		g_hash_table_insert(files->by_id, GUINT_TO_POINTER(id), file);
		g_queue_push_tail(&files->fresh, file);
	}
	g_queue_push_head_link(&files->recent, &file->link);
	return file;
}

void files_keep_early(struct files *files, u32 id)
{
	struct file *file;
	int copy;

	g_mutex_lock(&files->lock);
	if (files->nr_early < MAX_EARLY_FILES &&
	    !g_hash_table_contains(files->by_id, GUINT_TO_POINTER(id))) {
		file = find_file(files, id);
		file->is_early = true;
		files->nr_early++;
		copy = copy_contents(file, MAX_EARLY_BYTES);
		if (copy >= 0)
			use_copy(file, copy);
	}
	g_mutex_unlock(&files->lock);
}

/* With the lock. */
static void catch_up(struct files *files, struct file *file)
{
	files->nr_early -= file->is_early;
	file->is_early = false;
}

static struct file *get_file(struct files *files, u32 id)
{
	struct file *file;

	g_mutex_lock(&files->lock);
	file = find_file(files, id);
	catch_up(files, file);
	g_mutex_unlock(&files->lock);
	return file;
}

static void load(struct files *files, u32 id, int fd, GBytes *table)
{
	struct stackprof_load request = {
		.id = id,
		.fd = fd,
		.size = g_bytes_get_size(table),
		.table = (uintptr_t)g_bytes_get_data(table, NULL),
	};

	/* Without it, the module goes on spilling or says "no-table"; nothing else is lost. */
	ioctl(files->control, STACKPROF_IOC_LOAD, &request);
}

/* Tells the module to fall back by itself, rather than spill every time. */
static GBytes *empty_table(void)
{
	static const struct {
		struct stackprof_table header;
		u32 first_row;
	} empty = { { STACKPROF_TABLE_MAGIC, STACKPROF_TABLE_VERSION } };

	return g_bytes_new_static(&empty, sizeof(empty));
}

static GBytes *table_of(int fd, const char *path)
{
	GBytes *table = cfi_table(fd, path, NULL, NULL);

	/* An emulator may have mapped code of the other byte order. */
	if (table && sp_table_check(g_bytes_get_data(table, NULL), g_bytes_get_size(table)))
		g_clear_pointer(&table, g_bytes_unref);
	return table ?: empty_table();
}

static void make_table(struct files *files, struct file *file)
{
	file->tried_table = true;
	if (file->fd < 0)
		return;

	file->table = table_of(file->fd, file->object.path);
	if (!file->is_copy && !file_is_unchanged(file->fd, &file->object)) {
		g_clear_pointer(&file->table, g_bytes_unref);
		return;
	}
	file->bytes += g_bytes_get_size(file->table);
	files->bytes += g_bytes_get_size(file->table);
	load(files, file->object.id, -1, file->table);
}

const struct stackprof_table *files_table(struct files *files, u32 id)
{
	struct file *file = get_file(files, id);

	if (!file->tried_table)
		make_table(files, file);
	return file->table ? g_bytes_get_data(file->table, NULL) : NULL;
}

void files_load_table(struct files *files, u32 id)
{
	struct file *file = get_file(files, id);

	/* The module asks again when it has the file anew, or has had to evict the table. */
	g_mutex_lock(&files->lock);
	if (file->fd < 0)
		file->fd = open_contents(files->control, &file->object);
	g_mutex_unlock(&files->lock);

	if (file->table)
		load(files, id, -1, file->table);
	else
		make_table(files, file);
}

void files_preload(struct files *files, const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	int fd = real ? untrusted_open(NULL, real, LINKS_REFUSED) : -1;
	g_autoptr(GBytes) table = NULL;

	if (fd < 0)
		return;
	table = cfi_table(fd, real, NULL, NULL);
	if (table)
		load(files, 0, fd, table);
	close(fd);
}

struct cfi_evaluator *files_evaluator(struct files *files, u32 id)
{
	struct file *file = get_file(files, id);

	if (!file->tried_evaluator && file->table)
		file->evaluator = cfi_evaluator_new(file->fd, file->object.path);
	file->tried_evaluator = true;
	return file->evaluator;
}

bool files_read(struct files *files, u32 id, u32 offset, void *to, size_t size)
{
	return pread(get_file(files, id)->fd, to, size, offset) == size;
}

static void make_copy(struct files *files, struct file *file)
{
	const int copy = file->is_copy ? -1 : copy_contents(file, MAX_COPY_BYTES);

	if (copy >= 0) {
		g_mutex_lock(&files->lock);
		use_copy(file, copy);
		g_mutex_unlock(&files->lock);
	}
	if (file->is_copy) {
		file->bytes += file->object.size;
		files->bytes += file->object.size;
	}
}

static void free_file(void *data)
{
	struct file *file = data;

	if (file->fd >= 0)
		close(file->fd);
	if (file->evaluator)
		cfi_evaluator_free(file->evaluator);
	g_bytes_unref(file->table);
	g_free(file);
}

void files_settle(struct files *files)
{
	struct file *file;

	g_mutex_lock(&files->lock);
	while ((file = g_queue_pop_head(&files->fresh))) {
		g_mutex_unlock(&files->lock);
		make_copy(files, file);
		g_mutex_lock(&files->lock);
	}
	while (files->recent.length > MAX_KEPT_FILES || files->bytes > MAX_KEPT_BYTES) {
		file = g_queue_pop_tail_link(&files->recent)->data;
		files->bytes -= file->bytes;
		catch_up(files, file);
		g_hash_table_remove(files->by_id, GUINT_TO_POINTER(file->object.id));
	}
	g_mutex_unlock(&files->lock);
}

int files_open_object(void *context, struct stackprof_object *object)
{
	struct files *files = context;
	const struct file *file;
	int fd = -1;

	g_mutex_lock(&files->lock);
	file = find_file(files, object->id);
	*object = file->object;
	if (file->fd >= 0 && (file->is_copy || file_is_unchanged(file->fd, object)))
		fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	g_mutex_unlock(&files->lock);
	return fd;
}

struct files *files_new(int control)
{
	struct files *files = g_new0(struct files, 1);

	files->control = control;
	files->by_id = g_hash_table_new_full(NULL, NULL, NULL, free_file);
	g_mutex_init(&files->lock);
	return files;
}

void files_free(struct files *files)
{
	if (!files)
		return;
	g_hash_table_unref(files->by_id);
	g_queue_clear(&files->fresh);
	g_mutex_clear(&files->lock);
	g_free(files);
}
