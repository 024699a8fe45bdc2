// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/process.h"
#include "tools/probe/allocator.h"
#include "tools/probe/libraries.h"
#include "tools/session/allocators.h"
#include "tools/session/probes.h"

#define MAX_KNOWN_FILES	65536

/**
 * struct allocators - see the header
 * @control: the session's descriptor
 * @files: whether each that has been looked at has an allocator, by device and inode
 * @targets: ids of the processes that are sampled, as far as we know; NULL for any
 * @others: and of the rest
 * @is_late: sampling is under way
 * @is_over: or has been stopped, which does not wait for us
 */
struct allocators {
	int control;
	GHashTable *files;
	GHashTable *targets;
	GHashTable *others;
	bool is_late;
	bool is_over;
};

/* Returns whether it has an allocator. */
static bool probe_file(struct allocators *allocators, int fd, const char *path, GError **error)
{
	struct probed_file *file = probed_file_open(fd, path, false, NULL);
	g_autoptr(GArray) found = file ? allocator_functions(file) : NULL;

	for (guint i = 0; found && i < found->len && !*error; i++) {
		const struct allocator_function *function =
			&g_array_index(found, struct allocator_function, i);

		errno = probes_add_function(allocators->control, 0, file, function->symbol,
					    function->factors);
		allocators->is_over = errno == EALREADY;
		if (errno == EOPNOTSUPP)
			notice("%s: the kernel cannot probe %s, so its allocations are missing",
			       path,
			       function->symbol->name);
		else if (errno == EPERM)
			fail(error, "--alloc puts breakpoints in code, which takes CAP_SYS_ADMIN");
		else if (errno && errno != EEXIST)
			fail_errno(error, "cannot probe %s in %s", function->symbol->name, path);
	}
	probed_file_close(file);
	if (found && found->len && allocators->is_late && !*error)
		notice("%s has its own allocator; what it gave out before now is missing", path);
	return found && found->len;
}

/* Likewise. @link leads to the file that is called @path. */
static bool look_at(struct allocators *allocators, const char *link, const char *path,
		    GError **error)
{
	g_autofree char *key = NULL;
	struct stat status;
	void *known;
	int fd;

	if (*error || stat(link, &status))
		return false;
	key = g_strdup_printf("%jx %jx %jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
			      (uintmax_t)status.st_mtime);
	if (g_hash_table_lookup_extended(allocators->files, key, NULL, &known))
		return known;
	fd = g_hash_table_size(allocators->files) < MAX_KNOWN_FILES ? open_regular(link) : -1;
	if (fd < 0)
		return false;
	known = GINT_TO_POINTER(probe_file(allocators, fd, path, error));
	close(fd);
	g_hash_table_insert(allocators->files, g_steal_pointer(&key), known);
	return known;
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
	const int fd = open_regular(path);
	struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, path, NULL);
	const bool opened = file;

	elf_file_close(file);
	if (fd >= 0)
		close(fd);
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
	if (error && !allocators->is_over)
		notice("%s", error->message);
}

void allocators_free(struct allocators *allocators)
{
	if (!allocators)
		return;
	g_hash_table_unref(allocators->files);
	g_clear_pointer(&allocators->targets, g_hash_table_unref);
	g_clear_pointer(&allocators->others, g_hash_table_unref);
	g_free(allocators);
}
