// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/process.h"
#include "tools/base/untrusted.h"
#include "tools/probe/libraries.h"
#include "tools/symbols/dynamic.h"

#define SYSTEM_FOLDERS	"{/usr/local,/usr,}/{lib/*-linux-*,lib64,lib,lib32}"
#define MAX_LIBRARIES	1024
#define MAX_LOADER_PATH	4096

int open_regular(const char *path)
{
	const int handle = open(path, O_PATH | O_CLOEXEC);
	g_autofree char *again = g_strdup_printf("/proc/self/fd/%d", handle);
	struct stat status;
	int fd = -1, code;

	if (handle < 0)
		return -1;
	errno = EINVAL;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode))
		fd = open(again, O_RDONLY | O_CLOEXEC);
	code = errno;
	close(handle);
	errno = code;
	return fd;
}

struct elf_file *open_elf(const char *path)
{
	const int fd = open_regular(path);
	struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, path, NULL);

	if (fd >= 0)
		close(fd);
	return file;
}

static void add_once(GPtrArray *paths, const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	if (real && paths->len < MAX_LIBRARIES &&
	    !g_ptr_array_find_with_equal_func(paths, real, g_str_equal, NULL))
		g_ptr_array_add(paths, g_steal_pointer(&real));
}

GPtrArray *libraries_of_system(const char *name)
{
	g_autofree char *pattern = g_build_filename(SYSTEM_FOLDERS, name, NULL);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	glob_t found = {};

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_once(paths, found.gl_pathv[i]);
	globfree(&found);
	return paths;
}

static bool add_if_like(GPtrArray *paths, const char *path, const struct elf_file *user)
{
	struct elf_file *file = open_elf(path);
	const bool fits = file && file->header.e_machine == user->header.e_machine &&
			  file->word == user->word;

	elf_file_close(file);
	if (fits)
		add_once(paths, path);
	return fits;
}

/* In the loader's order, but for its cache. @search has the folders before the system's. */
static void add_needed(GPtrArray *paths, const char *name, const char *search,
		       const struct elf_file *user)
{
	g_auto(GStrv) folders = g_strsplit(search, ":", -1);
	g_autoptr(GPtrArray) usual = NULL;

	if (strchr(name, '/')) {
		add_if_like(paths, name, user);
		return;
	}
	for (char **folder = folders; *folder; folder++) {
		g_autofree char *path = g_build_filename(*folder, name, NULL);

		if (**folder && add_if_like(paths, path, user))
			return;
	}
	usual = libraries_of_system(name);
	for (guint i = 0; i < usual->len && !add_if_like(paths, usual->pdata[i], user); i++)
		;
}

static const char *string_of(const struct dynamic *dynamic, u64 offset)
{
	return offset && offset < dynamic->strings_size ? dynamic->strings + offset : "";
}

static char *search_path(const struct dynamic *dynamic)
{
	const struct elf_file *file = dynamic->file;
	g_autofree char *origin = g_path_get_dirname(file->name);
	GString *search = g_string_new(NULL);

	g_string_printf(search, "%s:%s:%s", string_of(dynamic, elf_file_dynamic(file, DT_RPATH)),
			g_getenv("LD_LIBRARY_PATH") ?: "",
			string_of(dynamic, elf_file_dynamic(file, DT_RUNPATH)));
	g_string_replace(search, "${ORIGIN}", origin, 0);
	g_string_replace(search, "$ORIGIN", origin, 0);
	return g_string_free(search, FALSE);
}

static void add_loader(GPtrArray *paths, const struct elf_file *file, const char *search)
{
	const GElf_Phdr *segment = elf_file_segment(file, PT_INTERP);
	g_auto(GStrv) preloads = g_strsplit_set(g_getenv("LD_PRELOAD") ?: "", " :", -1);
	char loader[MAX_LOADER_PATH] = {};

	if (!segment)
		return;
	if (segment->p_filesz < sizeof(loader) &&
	    elf_file_copy(file, segment->p_offset, loader, segment->p_filesz))
		add_if_like(paths, loader, file);
	for (char **name = preloads; *name; name++)
		if (**name)
			add_needed(paths, *name, search, file);
}

static void add_dependencies(GPtrArray *paths, const struct elf_file *file, bool is_program)
{
	struct symtab *keeper = symtab_new();
	g_autofree char *search = NULL;
	struct dynamic dynamic;
	GElf_Dyn entry;

	dynamic_read(&dynamic, file, keeper);
	search = search_path(&dynamic);
	if (is_program)
		add_loader(paths, file, search);
	for (int i = 0; file->dynamic && gelf_getdyn(file->dynamic, i, &entry) && i < MAX_LIBRARIES;
	     i++)
		if (entry.d_tag == DT_NEEDED && *string_of(&dynamic, entry.d_un.d_val))
			add_needed(paths, string_of(&dynamic, entry.d_un.d_val), search, file);
	symtab_free(keeper);
}

GPtrArray *libraries_of_program(const char *program)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	add_once(paths, program);
	for (guint i = 0; i < paths->len; i++) {
		struct elf_file *file = open_elf(paths->pdata[i]);

		if (file)
			add_dependencies(paths, file, !i);
		elf_file_close(file);
	}
	return paths;
}

static void clear_mapped(void *data)
{
	struct mapped_file *file = data;

	g_free(file->path);
	g_free(file->link);
}

GArray *libraries_of_process(u32 pid)
{
	GArray *files = g_array_new(FALSE, FALSE, sizeof(struct mapped_file));
	g_autofree char *name = process_path(pid, "maps");
	g_autofree char *folder = name ? g_path_get_dirname(name) : NULL;
	g_autofree char *maps = NULL;
	char *rest, *line, *at;

	g_array_set_clear_func(files, clear_mapped);
	if (!name || !g_file_get_contents(name, &maps, NULL, NULL))
		return files;
	for (rest = maps; (line = strsep(&rest, "\n"));) {
		const unsigned long long start = strtoull(line, &at, 16);
		const unsigned long long end = *at ? strtoull(at + 1, &at, 16) : 0;
		struct mapped_file file;

		if (!g_str_has_prefix(at, " r-xp ") || !strchr(at, '/'))
			continue;
		file.path = g_strdup(strchr(at, '/'));
		file.link = g_strdup_printf("%s/map_files/%llx-%llx", folder, start, end);
		g_array_append_val(files, file);
	}
	return files;
}

/* "libc" is libc.so.6 and libc-2.31.so, but not libcrypt.so. */
static bool goes_by(const char *path, const char *name)
{
	const char *rest = strrchr(path, '/') + 1;

	if (!g_str_has_prefix(rest, name))
		return false;
	rest += strlen(name);
	return !*rest || *rest == '.' || *rest == ' ' || (*rest == '-' && g_ascii_isdigit(rest[1]));
}

/* A path is the process's own, which may have a root of its own, or a file that was replaced. */
static int open_in_process(const char *name, u32 pid, char **path)
{
	g_autoptr(GArray) files = libraries_of_process(pid);
	g_autofree char *root = process_own_root(pid);
	g_autofree char *real = root ? NULL : realpath(name, NULL);
	g_autofree char *deleted = g_strconcat(real ?: name, " (deleted)", NULL);

	for (guint i = 0; i < files->len; i++) {
		const struct mapped_file *file = &g_array_index(files, struct mapped_file, i);

		if (strchr(name, '/') ? !strcmp(file->path, deleted) : goes_by(file->path, name)) {
			*path = g_strdup(file->path);
			return open_regular(file->link);
		}
	}
	if (!root || *name != '/')
		return -1;
	*path = g_strdup(name);
	return untrusted_open(root, name, LINKS_FOLLOWED);
}

static char *find_by_name(const char *name, const char *program)
{
	g_autofree char *versions = g_strconcat(name, "{,.so.*}", NULL);
	g_autoptr(GPtrArray) needed = program ? libraries_of_program(program) : NULL;
	g_autoptr(GPtrArray) usual = NULL;
	char *path;

	for (guint i = 0; needed && i < needed->len; i++)
		if (goes_by(needed->pdata[i], name))
			return g_strdup(needed->pdata[i]);
	path = g_file_test(name, G_FILE_TEST_IS_REGULAR) ? g_strdup(name) :
							   g_find_program_in_path(name);
	if (path)
		return path;

	/* We are like any other program, should there be libraries for several architectures. */
	usual = libraries_of_system(versions);
	g_clear_pointer(&needed, g_ptr_array_unref);
	needed = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < usual->len && !needed->len; i++) {
		struct elf_file *self = open_elf("/proc/self/exe");

		if (self)
			add_if_like(needed, usual->pdata[i], self);
		elf_file_close(self);
	}
	return needed->len ? g_strdup(needed->pdata[0]) : NULL;
}

int libraries_open(const char *name, const GArray *pids, const char *program, char **path)
{
	int fd;

	for (guint i = 0; pids && i < pids->len; i++) {
		*path = NULL;
		fd = open_in_process(name, g_array_index(pids, u32, i), path);
		if (fd >= 0)
			return fd;
		g_free(*path);
	}
	*path = strchr(name, '/') ? g_strdup(name) : find_by_name(name, program);
	errno = ENOENT;
	return *path ? open_regular(*path) : -1;
}
