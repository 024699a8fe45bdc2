// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/lru.h"
#include "tools/session/contents.h"
#include "tools/session/files.h"

#define MAX_KNOWN_FILES		2048
/* Past this, tables that are not in use are dropped. The cache on disk still has them. */
#define USUAL_TABLE_BYTES	(2U << 20)
#define TABLE_IN_USE		(2 * NSEC_PER_SEC)
/* A file that was read for a walk will probably be read for the next. */
#define READ_LINGER		(2 * NSEC_PER_SEC)
#define RETRY_PAUSE		(100 * NSEC_PER_MSEC)

#define MOST_OPEN_FILES		1024
#define LEAST_OPEN_FILES	8
/* For debug files, the output, and all else. */
#define OTHER_DESCRIPTORS	64

/**
 * struct file - one object
 * @object: what the module knows of it
 * @contents: while it is open
 * @needed_until: it stays open until the samples up to this time have names
 * @retry_at: it could not be opened, and is not tried again before this time
 * @is_named: the symbolizer has its names
 * @was_read: a walk has needed more of it than its table
 * @open_link: in &files.open
 * @used_at: when the unwinding thread last asked for it
 * @table: or NULL
 */
struct file {
	struct stackprof_object object;
	struct contents *contents;
	u64 needed_until;
	u64 retry_at;
	bool is_named;
	bool was_read;
	GList open_link;
	u64 used_at;
	GBytes *table;
};

/**
 * struct files - all of them
 * @control: the session's descriptor
 * @opener: for @control
 * @max_open: what the limit on descriptors allows
 * @lock: guards the next two, and each file up to its @open_link. Only the unwinding
 *	thread frees files, or touches their other members
 * @by_id: owns the files
 * @open: those that have contents, most recently used first
 * @nr_kept: while they are trimmed, the files so far
 * @table_bytes: and the bytes in their tables
 * @evaluators: by id. Each has a descriptor of its own
 */
struct files {
	int control;
	struct opener *opener;
	unsigned int max_open;
	GMutex lock;
	struct lru *by_id;
	GQueue open;
	unsigned int nr_kept;
	size_t table_bytes;
	GHashTable *evaluators;
};

static void reoffer(struct files *files, u32 id)
{
	ioctl(files->control, STACKPROF_IOC_REOFFER, (unsigned long)id);
}

/* Returns with the lock. */
static struct file *lock_file(struct files *files, u32 id)
{
	struct file *file;

	g_mutex_lock(&files->lock);
	file = lru_get(files->by_id, id);
	if (!file) {
		file = g_new0(struct file, 1);
		file->object.id = id;
		file->open_link.data = file;
		ioctl(files->control, STACKPROF_IOC_OBJECT, &file->object);
		lru_put(files->by_id, id, file, 0);
	}
	return file;
}

/* With the lock. */
static void close_file(struct files *files, struct file *file)
{
	if (!file->contents)
		return;
	contents_put(g_steal_pointer(&file->contents));
	g_queue_unlink(&files->open, &file->open_link);
	if (!file->is_named || file->was_read)
		reoffer(files, file->object.id);
	file->was_read = false;
}

/* With the lock. Does not wait. */
static void open_file(struct files *files, struct file *file, u32 pid, u64 linger)
{
	const u64 now = monotonic_now();

	if (file->contents) {
		g_queue_unlink(&files->open, &file->open_link);
	} else if (file->object.path[0] && now >= file->retry_at) {
		if (files->open.length >= files->max_open)
			close_file(files, g_queue_peek_tail(&files->open));
		file->contents = contents_open(files->opener, &file->object, pid);
	} else {
		return;
	}
	g_queue_push_head_link(&files->open, &file->open_link);
	file->needed_until = MAX(file->needed_until, now + linger);
}

/* Drops the lock. Returns contents for the caller to put, with their descriptor; or NULL. */
static struct contents *unlock_and_wait(struct files *files, struct file *file, int *fd)
{
	struct contents *contents = file->contents ? contents_get(file->contents) : NULL;
	const u32 id = file->object.id;

	g_mutex_unlock(&files->lock);
	*fd = contents ? contents_wait(contents) : -1;
	if (*fd >= 0 || !contents)
		return contents;

	file = lock_file(files, id);
	if (file->contents == contents) {
		file->was_read = true;
		close_file(files, file);
		file->retry_at = monotonic_now() + RETRY_PAUSE;
	}
	g_mutex_unlock(&files->lock);
	contents_put(contents);
	return NULL;
}

/* The module holds the others for some seconds, which costs us no descriptor. */
void files_open_early(struct files *files, u32 id)
{
	struct file *file = lock_file(files, id);

	file->retry_at = 0;
	if (files->open.length < files->max_open / 2)
		open_file(files, file, 0, 0);
	g_mutex_unlock(&files->lock);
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

/* Drops the lock. */
static void unlock_and_make_table(struct files *files, struct file *file, u32 pid)
{
	struct contents *contents;
	int fd;

	open_file(files, file, pid, 0);
	contents = unlock_and_wait(files, file, &fd);
	if (!contents)
		return;

	file->table = table_of(fd, file->object.path);
	if (contents_unchanged(contents))
		load(files, file->object.id, -1, file->table);
	else
		g_clear_pointer(&file->table, g_bytes_unref);
	contents_put(contents);
}

const struct stackprof_table *files_table(struct files *files, u32 id, u32 pid)
{
	struct file *file = lock_file(files, id);

	if (file->table)
		g_mutex_unlock(&files->lock);
	else
		unlock_and_make_table(files, file, pid);
	file->used_at = monotonic_now();
	return file->table ? g_bytes_get_data(file->table, NULL) : NULL;
}

/* The module tells of a file again when it has it anew, or has had to evict the table. */
void files_load_table(struct files *files, u32 id)
{
	struct stackprof_object now = { .id = id };
	struct file *file;

	if (ioctl(files->control, STACKPROF_IOC_OBJECT, &now) || now.table_size)
		return;
	file = lock_file(files, id);
	if (file->table) {
		g_mutex_unlock(&files->lock);
		load(files, id, -1, file->table);
	} else {
		unlock_and_make_table(files, file, 0);
	}
	file->used_at = monotonic_now();
}

void files_preload(struct files *files, int fd, const char *path)
{
	g_autoptr(GBytes) table = cfi_table(fd, path, NULL, NULL);

	if (table)
		load(files, 0, fd, table);
}

static struct contents *open_for_walk(struct files *files, struct file *file, u32 pid, int *fd)
{
	file->was_read = true;
	open_file(files, file, pid, READ_LINGER);
	return unlock_and_wait(files, file, fd);
}

struct cfi_evaluator *files_evaluator(struct files *files, u32 id, u32 pid)
{
	struct file *file = lock_file(files, id);
	void *key = GUINT_TO_POINTER(id), *evaluator = NULL;
	int fd;
	struct contents *contents = open_for_walk(files, file, pid, &fd);

	if (contents && file->table &&
	    !g_hash_table_lookup_extended(files->evaluators, key, NULL, &evaluator)) {
		if (g_hash_table_size(files->evaluators) >= files->max_open / 2)
			g_hash_table_remove_all(files->evaluators);
		evaluator = cfi_evaluator_new(fd, file->object.path);
		g_hash_table_insert(files->evaluators, key, evaluator);
	}
	contents_put(contents);
	return evaluator;
}

bool files_read(struct files *files, u32 id, u32 pid, u32 offset, void *to, size_t size)
{
	int fd;
	struct contents *contents = open_for_walk(files, lock_file(files, id), pid, &fd);
	const bool done = contents && pread(fd, to, size, offset) == size;

	contents_put(contents);
	return done;
}

/* With the lock. It is asked about the latest used first. */
static bool is_spare(void *data, void *context)
{
	struct files *files = context;
	struct file *file = data;
	const bool spare = ++files->nr_kept > MAX_KNOWN_FILES;

	if (spare)
		close_file(files, file);
	if (!file->table)
		return spare;
	files->table_bytes += g_bytes_get_size(file->table);
	if (spare || (files->table_bytes > USUAL_TABLE_BYTES &&
		      file->used_at + TABLE_IN_USE < monotonic_now())) {
		files->table_bytes -= g_bytes_get_size(file->table);
		g_clear_pointer(&file->table, g_bytes_unref);
		reoffer(files, file->object.id);
	}
	return spare;
}

static gboolean is_closed(void *id, void *evaluator, void *data)
{
	struct files *files = data;
	const bool closed = !lock_file(files, GPOINTER_TO_UINT(id))->contents;

	g_mutex_unlock(&files->lock);
	return closed;
}

void files_release_unused(struct files *files, u64 named_until)
{
	GList *link, *previous;

	g_mutex_lock(&files->lock);
	for (link = files->open.tail; link; link = previous) {
		previous = link->prev;
		if (((struct file *)link->data)->needed_until < named_until)
			close_file(files, link->data);
	}
	files->nr_kept = 0;
	files->table_bytes = 0;
	lru_trim(files->by_id, is_spare, files);
	g_mutex_unlock(&files->lock);
	g_hash_table_foreach_remove(files->evaluators, is_closed, files);
}

/* Drops the lock. */
static int unlock_and_dup(struct files *files, struct file *file, struct stackprof_object *object)
{
	struct contents *contents;
	int fd;

	*object = file->object;
	open_file(files, file, 0, 0);
	contents = unlock_and_wait(files, file, &fd);
	fd = contents && contents_unchanged(contents) ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
	contents_put(contents);
	return fd;
}

int files_dup(struct files *files, struct stackprof_object *object)
{
	return unlock_and_dup(files, lock_file(files, object->id), object);
}

int files_open_object(void *context, struct stackprof_object *object)
{
	struct files *files = context;
	struct file *file = lock_file(files, object->id);

	file->is_named = true;
	file->retry_at = 0;
	return unlock_and_dup(files, file, object);
}

void files_forget_object(void *context, u32 id)
{
	struct files *files = context;

	lock_file(files, id)->is_named = false;
	g_mutex_unlock(&files->lock);
	reoffer(files, id);
}

static void free_file(void *data)
{
	struct file *file = data;

	contents_put(file->contents);
	g_bytes_unref(file->table);
	g_free(file);
}

/* Half of what is spare, since evaluators have descriptors too, and closing takes a moment. */
static unsigned int allowed_open_files(void)
{
	const rlim_t others = OTHER_DESCRIPTORS;
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	return CLAMP((MAX(limit.rlim_cur, others) - others) / 2, LEAST_OPEN_FILES, MOST_OPEN_FILES);
}

struct files *files_new(int control)
{
	struct files *files = g_new0(struct files, 1);

	files->control = control;
	files->opener = opener_new(control);
	files->max_open = allowed_open_files();
	files->by_id = lru_new(G_MAXUINT, G_MAXUINT64, free_file);
	files->evaluators = g_hash_table_new_full(NULL, NULL, NULL,
						  (GDestroyNotify)cfi_evaluator_free);
	g_mutex_init(&files->lock);
	return files;
}

void files_free(struct files *files)
{
	if (!files)
		return;
	g_hash_table_unref(files->evaluators);
	lru_free(files->by_id);
	opener_free(files->opener);
	g_mutex_clear(&files->lock);
	g_free(files);
}
