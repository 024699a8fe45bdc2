// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/error.h"
#include "tools/base/file.h"
#include "tools/base/process.h"
#include "tools/base/untrusted.h"
#include "tools/elf/cache.h"
#include "tools/session/contents.h"

/*
 * Small files are copied for the moment that it takes to read them. They then keep their
 * names if they are rewritten in place, and do not keep their file system busy.
 */
#define MAX_COPY_BYTES		(2U << 20)
#define MAX_COPIED_BYTES	(6U << 20)

/* A file system whose thread has been at one file for this long counts as hung. */
#define HUNG_SECONDS		5

/**
 * struct volume - one file system
 * @thread: opens and closes its files, in order
 * @nr_jobs: given to @thread and not yet done
 * @progress_at: when it last got or finished a job, in g_get_monotonic_time()
 * @reported: the user has been told that it is hung
 */
struct volume {
	GThreadPool *thread;
	unsigned int nr_jobs;
	s64 progress_at;
	bool reported;
};

/* @lock guards @volumes, their members, and each contents' @opened. */
struct opener {
	int control;
	GMutex lock;
	GCond progress;
	GHashTable *volumes;
	atomic_size_t copied_bytes;
	atomic_bool out_of_descriptors;
};

struct contents {
	gatomicrefcount references;
	struct opener *opener;
	struct volume *volume;
	struct stackprof_object object;
	u32 pid;
	int fd;
	bool is_copy;
	bool opened;
};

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

/* Closes @fd unless it is the file of @object. */
static int if_same_file(int fd, const struct stackprof_object *object)
{
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && status.st_ino == object->ino &&
		       file_is_unchanged(fd, object)))
		return fd;
	close(fd);
	return -1;
}

static int open_by_path(const struct stackprof_object *object, u32 pid)
{
	int fd = if_same_file(untrusted_open(NULL, object->path, LINKS_REFUSED), object);
	g_autofree char *root = fd < 0 ? process_own_root(pid) : NULL;
	g_autofree char *program = fd < 0 ? process_path(pid, "exe") : NULL;

	if (root)
		fd = if_same_file(untrusted_open(root, object->path, LINKS_REFUSED), object);
	if (fd < 0 && program)
		fd = if_same_file(open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK), object);
	return fd;
}

static int open_object(struct opener *opener, const struct stackprof_object *object, u32 pid)
{
	int fd = ioctl(opener->control, STACKPROF_IOC_OPEN, (unsigned long)object->id);

	if (fd < 0 && errno == EMFILE && !atomic_exchange(&opener->out_of_descriptors, true))
		notice("too many open files, so stacks are cut and names lost; raise 'ulimit -n'");
	if (fd < 0)
		return object->kind == STACKPROF_OBJECT_VDSO ? open_own_vdso(object->size) :
		       open_by_path(object, pid);
	if (file_is_unchanged(fd, object))
		return fd;
	close(fd);
	return -1;
}

static int copy_of(int fd, const struct stackprof_object *object)
{
	const int copy = memfd_create("stackprof", MFD_CLOEXEC);
	g_autofree char *identity = cache_identity(fd);
	off_t copied = 0;

	if (copy < 0)
		return -1;
	while (copied < object->size && sendfile(copy, fd, &copied, object->size - copied) > 0)
		;
	if (copied == object->size && file_is_unchanged(fd, object)) {
		cache_note_copy(copy, fd, identity, 0);
		return copy;
	}
	close(copy);
	return -1;
}

static void copy_if_small(struct contents *contents)
{
	atomic_size_t *copied = &contents->opener->copied_bytes;
	const u64 size = contents->object.size;
	int copy = -1;

	if (contents->fd < 0 || size > MAX_COPY_BYTES)
		return;
	if (atomic_fetch_add(copied, size) + size <= MAX_COPIED_BYTES)
		copy = copy_of(contents->fd, &contents->object);
	if (copy < 0) {
		*copied -= size;
		return;
	}
	close(contents->fd);
	contents->fd = copy;
	contents->is_copy = true;
}

/* Each contents comes here twice: to be opened, and after its last use. */
static void run_job(void *job, void *data)
{
	struct contents *contents = job;
	struct opener *opener = contents->opener;
	struct volume *volume = contents->volume;
	const bool opening = !contents->opened;

	if (opening) {
		contents->fd = open_object(opener, &contents->object, contents->pid);
		copy_if_small(contents);
	} else {
		if (contents->is_copy) {
			cache_forget_copy(contents->fd);
			opener->copied_bytes -= contents->object.size;
		}
		if (contents->fd >= 0)
			close(contents->fd);
		g_free(contents);
	}

	g_mutex_lock(&opener->lock);
	if (opening)
		contents->opened = true;
	volume->nr_jobs--;
	volume->progress_at = g_get_monotonic_time();
	g_cond_broadcast(&opener->progress);
	g_mutex_unlock(&opener->lock);
}

/* With the lock. */
static void add_job(struct contents *contents)
{
	if (!contents->volume->nr_jobs++)
		contents->volume->progress_at = g_get_monotonic_time();
	g_thread_pool_push(contents->volume->thread, contents, NULL);
}

struct contents *contents_open(struct opener *opener, const struct stackprof_object *object,
			       u32 pid)
{
	struct contents *contents = g_new(struct contents, 1);
	void *key = GUINT_TO_POINTER(object->dev);

	*contents = (struct contents){ .opener = opener, .object = *object, .pid = pid, .fd = -1 };
	g_atomic_ref_count_init(&contents->references);

	g_mutex_lock(&opener->lock);
	contents->volume = g_hash_table_lookup(opener->volumes, key);
	if (!contents->volume) {
		contents->volume = g_new0(struct volume, 1);
		contents->volume->thread = g_thread_pool_new(run_job, NULL, 1, FALSE, NULL);
		g_hash_table_insert(opener->volumes, key, contents->volume);
	}
	add_job(contents);
	g_mutex_unlock(&opener->lock);
	return contents;
}

struct contents *contents_get(struct contents *contents)
{
	g_atomic_ref_count_inc(&contents->references);
	return contents;
}

void contents_put(struct contents *contents)
{
	struct opener *opener;

	if (!contents || !g_atomic_ref_count_dec(&contents->references))
		return;
	opener = contents->opener;
	g_mutex_lock(&opener->lock);
	add_job(contents);
	g_mutex_unlock(&opener->lock);
}

/* With the lock. False once @volume counts as hung. */
static bool await_progress(struct opener *opener, const struct volume *volume)
{
	const s64 deadline = volume->progress_at + (s64)HUNG_SECONDS * G_USEC_PER_SEC;

	if (g_get_monotonic_time() >= deadline)
		return false;
	g_cond_wait_until(&opener->progress, &opener->lock, deadline);
	return true;
}

int contents_wait(struct contents *contents)
{
	struct opener *opener = contents->opener;
	struct volume *volume = contents->volume;
	bool report;
	int fd;

	g_mutex_lock(&opener->lock);
	while (!contents->opened && await_progress(opener, volume))
		;
	fd = contents->opened ? contents->fd : -1;
	report = !contents->opened && !volume->reported;
	volume->reported |= report;
	g_mutex_unlock(&opener->lock);

	if (report)
		notice("the file system of %s has not answered for %d seconds; %s",
		       contents->object.path, HUNG_SECONDS,
		       "until it does, its files give no names or unwind tables");
	return fd;
}

bool contents_unchanged(const struct contents *contents)
{
	return contents->is_copy || file_is_unchanged(contents->fd, &contents->object);
}

struct opener *opener_new(int control)
{
	struct opener *opener = g_new0(struct opener, 1);

	opener->control = control;
	opener->volumes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_mutex_init(&opener->lock);
	g_cond_init(&opener->progress);
	return opener;
}

void opener_free(struct opener *opener)
{
	GHashTableIter iterator;
	struct volume *volume;
	bool hung = false;

	g_mutex_lock(&opener->lock);
	g_hash_table_iter_init(&iterator, opener->volumes);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&volume)) {
		while (volume->nr_jobs && await_progress(opener, volume))
			;
		hung |= volume->nr_jobs;
	}
	g_mutex_unlock(&opener->lock);
	/* A thread that is stuck may yet come back to all of this. */
	if (hung)
		return;

	g_hash_table_iter_init(&iterator, opener->volumes);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&volume))
		g_thread_pool_free(volume->thread, FALSE, TRUE);
	g_hash_table_unref(opener->volumes);
	g_mutex_clear(&opener->lock);
	g_cond_clear(&opener->progress);
	g_free(opener);
}
