// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/base/lru.h"
#include "tools/base/process.h"
#include "tools/base/untrusted.h"
#include "tools/probe/libraries.h"
#include "tools/runtime/runtime.h"
#include "tools/session/runtimes.h"

#define MAX_SHEBANG_BYTES	256
#define MAX_REMEMBERED		4096

/**
 * struct runtimes - see the header
 * @control: the session's descriptor
 * @files: opens the objects
 * @said: the paths of files that the user has been told of
 * @seen: those of mappings, while they are preloaded
 * @layouts: by object id. The module tells of a file again and again, and deriving Java's layout
 *	costs more than a minute of sampling
 */
struct runtimes {
	int control;
	struct files *files;
	GHashTable *said;
	GHashTable *seen;
	struct lru *layouts;
};

/* Stands in &runtimes.layouts for the many files that have none. */
static const struct stackprof_layout no_layout = { STACKPROF_NR_RUNTIMES };

static void say_once(struct runtimes *runtimes, const char *path, const char *reason)
{
	if (g_hash_table_size(runtimes->said) < MAX_REMEMBERED &&
	    g_hash_table_add(runtimes->said, g_strdup(path)))
		notice("%s is walked as native code: %s", path, reason);
}

static void free_layout(void *layout)
{
	if (layout != &no_layout)
		g_free(layout);
}

/* For free_layout(). */
static void *derive(struct runtimes *runtimes, int fd, const char *path)
{
	g_autoptr(GError) error = NULL;
	struct stackprof_layout layout = {};

	if (runtime_layout(fd, path, &layout, &error))
		return g_memdup2(&layout, sizeof(layout));
	if (error)
		say_once(runtimes, path, error->message);
	return (void *)&no_layout;
}

/* Without an @id, the module goes by @fd. */
static void give(struct runtimes *runtimes, u32 id, int fd, const char *path,
		 const struct stackprof_layout *layout)
{
	struct stackprof_load_layout request = { id, fd, *layout };

	if (layout != &no_layout &&
	    ioctl(runtimes->control, STACKPROF_IOC_LOAD_LAYOUT, &request) && errno != EEXIST)
		say_once(runtimes, path, errno == EPERM ?
			 "a runtime's frames take CAP_SYS_PTRACE or CAP_SYS_ADMIN" :
			 g_strerror(errno));
}

/* Returns the runtime, or STACKPROF_NR_RUNTIMES. */
static enum stackprof_runtime load(struct runtimes *runtimes, int fd, const char *path)
{
	struct stackprof_layout *layout = derive(runtimes, fd, path);
	const enum stackprof_runtime runtime = layout->runtime;

	give(runtimes, 0, fd, path, layout);
	free_layout(layout);
	return runtime;
}

void runtimes_load(struct runtimes *runtimes, u32 id)
{
	struct stackprof_layout *layout = lru_get(runtimes->layouts, id);
	struct stackprof_object object = { .id = id };

	if (layout == &no_layout || ioctl(runtimes->control, STACKPROF_IOC_OBJECT, &object))
		return;
	if (!layout) {
		const int fd = files_dup(runtimes->files, &object);

		if (fd < 0)
			return;
		layout = derive(runtimes, fd, object.path);
		close(fd);
		lru_put(runtimes->layouts, id, layout, 0);
	}
	give(runtimes, id, -1, object.path, layout);
}

/* Returns as load() does. A file that is no runtime gets its table only if @always. */
static enum stackprof_runtime preload(struct runtimes *runtimes, const char *root, const char *path,
				      bool always)
{
	const int fd = untrusted_open(root, path, LINKS_REFUSED);
	enum stackprof_runtime runtime = STACKPROF_NR_RUNTIMES;

	if (fd < 0)
		return runtime;
	runtime = load(runtimes, fd, path);
	if (always || runtime != STACKPROF_NR_RUNTIMES)
		files_preload(runtimes->files, fd, path);
	close(fd);
	return runtime;
}

static bool preload_by_link(struct runtimes *runtimes, const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	return real && preload(runtimes, NULL, real, true) != STACKPROF_NR_RUNTIMES;
}

/* A new string: the program that runs the script @path, or NULL if it is no script. */
static char *interpreter_of(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char line[MAX_SHEBANG_BYTES] = {};
	g_auto(GStrv) words = NULL;
	char **word;

	if (fd < 0)
		return NULL;
	if (read(fd, line, sizeof(line) - 1) > 2 && g_str_has_prefix(line, "#!"))
		g_shell_parse_argv(g_strdelimit(line + 2, "\n", '\0'), NULL, &words, NULL);
	close(fd);
	if (!words)
		return NULL;
	for (word = words + g_str_has_suffix(*words, "/env"); *word && **word == '-'; word++)
		;
	return *word ? g_find_program_in_path(*word) : NULL;
}

/* A tool cannot finish a walk through Java's frames, so these need their tables early. */
static void preload_java(struct runtimes *runtimes, const char *home)
{
	static const char *const names[] = {
		"server/libjvm.so", "libjli.so", "libjava.so", "libjimage.so", "libnio.so",
		"libnet.so", "libzip.so",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		g_autofree char *path = g_build_filename(home, "../lib", names[i], NULL);

		preload_by_link(runtimes, path);
	}
}

/* Launchers have their runtime in a library, which is beside them or where the system's are. */
static void preload_library(struct runtimes *runtimes, const char *program, const char *name)
{
	static const char *const folders[] = {
		"../lib", ".", "../lib/x86_64-linux-gnu", "../lib/aarch64-linux-gnu",
		"../lib/s390x-linux-gnu", "../lib64",
	};
	g_autofree char *home = g_path_get_dirname(program);

	if (!strcmp(name, "libjli.so"))
		preload_java(runtimes, home);
	if (!g_str_has_prefix(name, "libpython") && !g_str_has_prefix(name, "libnode"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		g_autofree char *path = g_build_filename(home, folders[i], name, NULL);

		if (preload_by_link(runtimes, path))
			return;
	}
}

void runtimes_preload_program(struct runtimes *runtimes, const char *path)
{
	g_autofree char *interpreter = interpreter_of(path);
	g_autofree char *real = realpath(interpreter ?: path, NULL);
	const int fd = real ? untrusted_open(NULL, real, LINKS_REFUSED) : -1;
	struct runtime_file *file;
	GElf_Dyn entry;

	if (fd < 0)
		return;
	file = preload_by_link(runtimes, real) ? NULL : runtime_file_open(fd, real);
	for (int i = 0; file && file->elf->dynamic && gelf_getdyn(file->elf->dynamic, i, &entry);
	     i++)
		if (entry.d_tag == DT_NEEDED && entry.d_un.d_val < file->dynamic.strings_size)
			preload_library(runtimes, real, file->dynamic.strings + entry.d_un.d_val);
	runtime_file_close(file);
	close(fd);
}

/* A tool cannot finish a walk through generated code, so a JIT's process gets all its tables. */
static void preload_process(struct runtimes *runtimes, u32 pid)
{
	g_autoptr(GArray) files = libraries_of_process(pid);
	const struct mapped_file *mapped = (const void *)files->data;
	g_autofree char *root = process_own_root(pid);
	bool has_jit = false;

	for (guint i = 0; i < files->len; i++) {
		enum stackprof_runtime runtime;

		if (!g_hash_table_add(runtimes->seen,
				      g_strconcat(root ?: "", mapped[i].path, NULL)))
			continue;
		runtime = preload(runtimes, root, mapped[i].path, false);
		has_jit |= runtime == STACKPROF_RUNTIME_HOTSPOT || runtime == STACKPROF_RUNTIME_V8;
	}
	for (guint i = 0; has_jit && i < files->len; i++)
		preload(runtimes, root, mapped[i].path, true);
}

/* Reading the mappings of a process can wait for it, so that is not done to just any. */
static bool looks_like_runtime(u32 pid)
{
	g_autofree char *link = process_path(pid, "exe");
	g_autofree char *program = link ? g_file_read_link(link, NULL) : NULL;
	const char *name = program ? strrchr(program, '/') : NULL;

	return name && (g_str_has_prefix(name, "/python") || !strcmp(name, "/java") ||
			g_str_has_prefix(name, "/node"));
}

void runtimes_preload_processes(struct runtimes *runtimes, const GArray *pids)
{
	g_autoptr(GDir) proc = pids ? NULL : g_dir_open("/proc", 0, NULL);
	const char *name;

	for (guint i = 0; pids && i < pids->len; i++)
		preload_process(runtimes, g_array_index(pids, u32, i));
	while (proc && (name = g_dir_read_name(proc))) {
		const u32 pid = g_ascii_strtoull(name, NULL, 10);

		if (pid && looks_like_runtime(pid))
			preload_process(runtimes, pid);
	}
	g_hash_table_remove_all(runtimes->seen);
}

void runtimes_preload_file(struct runtimes *runtimes, int fd, const char *path)
{
	struct stat status;

	if (fstat(fd, &status) ||
	    !g_hash_table_add(runtimes->seen, g_strdup_printf("%jx %jx", (uintmax_t)status.st_dev,
							      (uintmax_t)status.st_ino)))
		return;
	load(runtimes, fd, path);
	files_preload(runtimes->files, fd, path);
}

static void preload_linked(struct runtimes *runtimes, const char *link, const char *path)
{
	const int fd = open_regular(link);

	if (fd < 0)
		return;
	runtimes_preload_file(runtimes, fd, path);
	close(fd);
}

void runtimes_preload_all(struct runtimes *runtimes, const char *program, const GArray *pids)
{
	g_autofree char *interpreter = program ? interpreter_of(program) : NULL;
	g_autoptr(GPtrArray) paths = program ? libraries_of_program(interpreter ?: program) : NULL;

	for (guint i = 0; paths && i < paths->len; i++)
		preload_linked(runtimes, paths->pdata[i], paths->pdata[i]);
	for (guint i = 0; pids && i < pids->len; i++) {
		g_autoptr(GArray) files = libraries_of_process(g_array_index(pids, u32, i));

		for (guint j = 0; j < files->len; j++)
			preload_linked(runtimes, g_array_index(files, struct mapped_file, j).link,
				       g_array_index(files, struct mapped_file, j).path);
	}
}

struct runtimes *runtimes_new(int control, struct files *files)
{
	struct runtimes *runtimes = g_new(struct runtimes, 1);

	*runtimes = (struct runtimes){ control, files,
				       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
				       g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							     NULL),
				       lru_new(MAX_REMEMBERED, G_MAXUINT64, free_layout) };
	return runtimes;
}

void runtimes_free(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	g_hash_table_unref(runtimes->said);
	g_hash_table_unref(runtimes->seen);
	lru_free(runtimes->layouts);
	g_free(runtimes);
}
