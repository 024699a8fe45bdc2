// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/process.h"
#include "tools/probe/allocator.h"
#include "tools/probe/libraries.h"
#include "tools/session/allocators.h"
#include "tools/session/probes.h"

#define MAX_KNOWN_FILES	65536

/**
 * struct allocators - see the header
 * @control: the session's descriptor
 * @lock: guards the next two. It is never held while a file is read
 * @files: whether each that has been looked at has an allocator, by device and inode
 * @versions: the same files without their devices, which the module numbers otherwise
 * @targets: ids of the processes that are sampled, as far as we know; NULL for any
 * @others: and of the rest
 * @is_late: sampling is under way
 * @is_over: or has been stopped, which does not wait for us
 */
struct allocators {
	int control;
	GMutex lock;
	GHashTable *files;
	GHashTable *versions;
	GHashTable *targets;
	GHashTable *others;
	bool is_late;
	atomic_bool is_over;
};

static void add_probes(struct allocators *allocators, const struct probed_file *file,
		       const GArray *functions, GError **error)
{
	const char *path = file->elf->name;

	for (guint i = 0; i < functions->len && !*error && !allocators->is_over; i++) {
		const struct allocator_function *function =
			&g_array_index(functions, struct allocator_function, i);

		errno = probes_add_function(allocators->control, 0, file, function->symbol,
					    function->factors);
		if (errno == EALREADY)
			allocators->is_over = true;
		else if (errno == EOPNOTSUPP)
			notice("%s: the kernel cannot probe %s, so its allocations are missing",
			       path, function->symbol->name);
		else if (errno == EPERM)
			fail(error, "--alloc puts breakpoints in code, which takes CAP_SYS_ADMIN");
		else if (errno && errno != EEXIST)
			fail_errno(error, "cannot probe %s in %s", function->symbol->name, path);
	}
}

/* Returns whether it has an allocator. That is probed unless @error is NULL. */
static bool examine(struct allocators *allocators, int fd, const char *path, GError **error)
{
	struct probed_file *file = probed_file_open(fd, path, false, NULL);
	g_autoptr(GArray) found = file ? allocator_functions(file) : NULL;

	if (found && error)
		add_probes(allocators, file, found, error);
	probed_file_close(file);
	return found && found->len;
}

/* Returns whether it is new. */
static bool note_version(struct allocators *allocators, u64 inode, u64 mtime_ns)
{
	bool is_new;

	g_mutex_lock(&allocators->lock);
	is_new = g_hash_table_size(allocators->versions) < MAX_KNOWN_FILES &&
		 g_hash_table_add(allocators->versions,
				  g_strdup_printf("%llx %llx", inode, mtime_ns));
	g_mutex_unlock(&allocators->lock);
	return is_new;
}

static void say_missing(const char *path)
{
	notice("%s has its own allocator; what it gave out before now is missing", path);
}

/* Returns whether it has an allocator. @link leads to the file that is called @path. */
static bool look_at(struct allocators *allocators, const char *link, const char *path,
		    GError **error)
{
	g_autofree char *key = NULL;
	struct stat status;
	void *has = NULL;
	bool is_done;
	int fd;

	if (*error || stat(link, &status))
		return false;
	key = g_strdup_printf("%jx %jx %jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
			      (uintmax_t)status.st_mtime);
	g_mutex_lock(&allocators->lock);
	is_done = g_hash_table_lookup_extended(allocators->files, key, NULL, &has) ||
		  g_hash_table_size(allocators->files) >= MAX_KNOWN_FILES;
	g_mutex_unlock(&allocators->lock);
	fd = is_done ? -1 : open_regular(link);
	if (fd < 0)
		return has;

	has = GINT_TO_POINTER(examine(allocators, fd, path, error));
	close(fd);
	g_mutex_lock(&allocators->lock);
	g_hash_table_insert(allocators->files, g_steal_pointer(&key), has);
	g_mutex_unlock(&allocators->lock);
	if (note_version(allocators, status.st_ino, timespec_ns(status.st_mtim)) && has &&
	    allocators->is_late && !*error)
		say_missing(path);
	return has;
}

static bool look_at_paths(struct allocators *allocators, GPtrArray *paths, GError **error)
{
	bool any = false;

	for (guint i = 0; i < paths->len; i++)
		any |= look_at(allocators, paths->pdata[i], paths->pdata[i], error);
	g_ptr_array_unref(paths);
	return any;
}

static bool look_at_process(struct allocators *allocators, u32 pid, GError **error)
{
	g_autoptr(GArray) files = libraries_of_process(pid);
	bool any = false;

	for (guint i = 0; i < files->len; i++) {
		const struct mapped_file *file = &g_array_index(files, struct mapped_file, i);

		any |= look_at(allocators, file->link, file->path, error);
	}
	return any;
}

/* A new process whose parent is no known stranger is taken for a target. So is a new orphan. */
static bool is_target(const struct allocators *allocators, u32 pid)
{
	u32 parent;

	if (!allocators->targets ||
	    g_hash_table_contains(allocators->targets, GUINT_TO_POINTER(pid)))
		return true;
	if (!allocators->is_late ||
	    g_hash_table_contains(allocators->others, GUINT_TO_POINTER(pid)))
		return false;
	parent = process_parent(pid);
	return parent == 1 || !g_hash_table_contains(allocators->others, GUINT_TO_POINTER(parent));
}

/* The sets are made anew, since ids are used again. */
static void look_at_processes(struct allocators *allocators, GError **error)
{
	g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) others = g_hash_table_new(NULL, NULL);
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	const char *name;

	while (proc && (name = g_dir_read_name(proc))) {
		const u32 pid = g_ascii_strtoull(name, NULL, 10);
		const bool wanted = pid && pid != getpid() && is_target(allocators, pid);

		g_hash_table_add(wanted ? targets : others, GUINT_TO_POINTER(pid));
		if (wanted)
			look_at_process(allocators, pid, error);
	}
	if (allocators->targets) {
		g_hash_table_unref(allocators->targets);
		g_hash_table_unref(allocators->others);
		allocators->targets = g_steal_pointer(&targets);
		allocators->others = g_steal_pointer(&others);
	}
}

static void follow(struct allocators *allocators, const u32 *pids, guint count)
{
	allocators->targets = g_hash_table_new(NULL, NULL);
	allocators->others = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < count; i++)
		g_hash_table_add(allocators->targets, GUINT_TO_POINTER(pids[i]));
}

static bool is_elf(const char *path)
{
	struct elf_file *file = open_elf(path);
	const bool opened = file;

	elf_file_close(file);
	return opened;
}

struct allocators *allocators_start(int control, const struct request *request, GError **error)
{
	static const char unknown[] =
		"has no malloc() that can be found: it may be static and stripped";
	struct allocators *allocators = g_new0(struct allocators, 1);
	const char *program = request->program;
	GError *failure = NULL;

	allocators->control = control;
	g_mutex_init(&allocators->lock);
	allocators->versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	allocators->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (request->pids)
		follow(allocators, (const u32 *)request->pids->data, request->pids->len);
	else if (request->command)
		follow(allocators, &request->command, 1);

	for (guint i = 0; request->pids && i < request->pids->len; i++)
		if (!look_at_process(allocators, g_array_index(request->pids, u32, i), &failure) &&
		    !failure)
			notice("process %u %s", g_array_index(request->pids, u32, i), unknown);
	if (program && !look_at_paths(allocators, libraries_of_program(program), &failure) &&
	    !failure && request->command && is_elf(program))
		notice("%s %s", program, unknown);
	look_at_paths(allocators, libraries_of_system(ALLOCATOR_LIBRARIES), &failure);
	look_at_processes(allocators, &failure);
	allocators->is_late = true;
	if (!failure)
		return allocators;
	g_propagate_error(error, failure);
	allocators_free(allocators);
	return NULL;
}

void allocators_look_again(struct allocators *allocators)
{
	g_autoptr(GError) error = NULL;

	look_at_processes(allocators, &error);
	if (error)
		notice("%s", error->message);
}

/* A file that its path does not lead to is probed only if the search finds a process with it. */
void allocators_look_at(struct allocators *allocators, const struct stackprof_object *object,
			int fd)
{
	g_autoptr(GError) error = NULL;
	struct stat status;

	if (!stat(object->path, &status) && status.st_ino == object->ino)
		look_at_paths(allocators, libraries_of_program(object->path), &error);
	if (error)
		notice("%s", error->message);
	if (note_version(allocators, object->ino, object->mtime_ns) &&
	    examine(allocators, fd, object->path, NULL))
		say_missing(object->path);
}

void allocators_free(struct allocators *allocators)
{
	if (!allocators)
		return;
	g_hash_table_unref(allocators->files);
	g_hash_table_unref(allocators->versions);
	g_mutex_clear(&allocators->lock);
	g_clear_pointer(&allocators->targets, g_hash_table_unref);
	g_clear_pointer(&allocators->others, g_hash_table_unref);
	g_free(allocators);
}
