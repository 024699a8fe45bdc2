// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/account.h"
#include "tools/base/clock.h"
#include "tools/base/text.h"
#include "tools/base/untrusted.h"
#include "tools/elf/elf.h"
#include "tools/sink/sources.h"

#define MAX_FILE_BYTES	(16U << 20)
#define MAX_LINE_BYTES	400
#define TAB_COLUMNS	8
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* @built has, for each binary, a u64 of when it was linked; 0 if it is not here to ask. */
struct sources {
	const struct output_options *options;
	const struct metadata *metadata;
	GHashTable *files;
	GHashTable *built;
};

/* C++'s own headers have no suffix, and neither have many scripts. */
static bool looks_like_source(const char *name, const char *text)
{
	static const char *const suffixes[] = {
		"c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "ipp", "tcc", "tpp",
		"inl", "inc", "def", "cu", "cuh", "s", "asm", "y", "l", "rs", "go", "zig", "d",
		"nim", "swift", "m", "mm", "f", "for", "f90", "f95", "f03", "adb", "ads", "pas",
		"ml", "hs", "py", "pyx", "pxd", "pyw", "java", "kt", "scala", "groovy", "clj", "js",
		"mjs", "cjs", "jsx", "ts", NULL
	};
	g_autofree char *suffix = g_ascii_strdown(strrchr(name, '.') ?: ".", -1);

	return g_strv_contains(suffixes, suffix + 1) || g_str_has_prefix(text, "#!") ||
	       strstr(name, "/include/c++/");
}

/* The profiled program chose this name, and pages get passed on. So root's rights do not count. */
static bool may_read(const struct stat *status)
{
	uid_t user = geteuid();
	gid_t group;

	sudo_user(&user, &group);
	return geteuid() || (status->st_mode & 0004) || status->st_uid == user;
}

/* With ever fewer of the folders in its name. */
static int open_below(const char *folder, const char *name, char **path)
{
	for (const char *rest = name; rest; rest = strchr(rest + 1, '/')) {
		const int fd = *rest ? untrusted_open(folder, rest, LINKS_FOLLOWED) : -1;

		if (fd >= 0)
			*path = g_build_filename(folder, rest, NULL);
		if (fd >= 0 || !*rest)
			return fd;
	}
	return -1;
}

static int open_source(const struct output_options *options, const char *name, char **path)
{
	/* Java names a file by its package. */
	static const char *const usual[] = { ".", "src", "src/main/java" };
	const GPtrArray *folders = options->source_folders;
	int fd = -1;

	for (guint i = 0; fd < 0 && folders && i < folders->len; i++)
		fd = open_below(folders->pdata[i], name, path);
	for (size_t i = 0; fd < 0 && *name != '/' && i < ARRAY_SIZE(usual); i++)
		fd = open_below(usual[i], name, path);
	if (fd >= 0 || *name != '/')
		return fd;
	*path = g_build_filename(options->sysroot ?: "/", name, NULL);
	return untrusted_open(options->sysroot, name, LINKS_FOLLOWED);
}

static const char *read_lines(struct sources *sources, struct source_file *file, int fd)
{
	g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *real = g_file_read_link(self, NULL);
	g_autofree char *text = NULL;
	struct stat status;

	if (fstat(fd, &status) || status.st_size > MAX_FILE_BYTES)
		return "it is too large";
	if (!may_read(&status))
		return "it is another user's private file";
	text = g_malloc0(status.st_size + 1);
	if (read(fd, text, status.st_size) < 0)
		return g_strerror(errno);
	if (!real || !looks_like_source(real, text) || strlen(text) != status.st_size)
		return "it does not look like source code";

	file->lines = g_strsplit(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? 3 : 0), "\n",
				 -1);
	file->nr_lines = g_strv_length(file->lines) - g_str_has_suffix(text, "\n");
	file->modified = timespec_ns(status.st_mtim);
	if (sources->metadata->start &&
	    MAX(file->modified, timespec_ns(status.st_ctim)) > sources->metadata->start)
		file->newer = "it was changed after the recording began";
	return NULL;
}

static struct source_file *load(struct sources *sources, const char *name)
{
	struct source_file *file = g_new0(struct source_file, 1);
	const int fd = open_source(sources->options, name, &file->path);
	const char *cause = fd >= 0 ? read_lines(sources, file, fd) :
			    errno == ENOENT ? "it is not here; --source-dir says where to look" :
					      g_strerror(errno);

	if (fd >= 0)
		close(fd);
	if (cause)
		file->problem = g_strdup_printf("is not shown: %s", cause);
	file->number = g_hash_table_size(sources->files);
	file->name = g_strdup(name);
	g_hash_table_insert(sources->files, file->name, file);
	return file;
}

static u64 built_at(struct sources *sources, const struct binary *binary)
{
	u64 *time = g_hash_table_lookup(sources->built, binary);
	struct elf_file *file;
	struct stat status;

	if (time)
		return *time;
	time = g_new0(u64, 1);
	g_hash_table_insert(sources->built, (void *)binary, time);
	file = binary->kind == BINARY_USER ?
	       elf_debug_file_at(sources->options->sysroot, binary->path) : NULL;
	if (file && !strcmp(file->build_id, binary->build_id) && !fstat(file->fd, &status))
		*time = timespec_ns(status.st_mtim);
	elf_file_close(file);
	return *time;
}

static bool is_word_character(char c)
{
	return g_ascii_isalnum(c) || c == '_';
}

/* The "get" of "ns::Map<int>::get<T>(int) const". Empty for a lambda, "<module>" and the like. */
static char *last_identifier(const char *name)
{
	const char *end = name + strlen(name), *start;
	int depth = 0;

	if (g_str_has_suffix(name, ") const"))
		end -= strlen(" const");
	for (; end > name && (depth || strchr(")>]", end[-1])); end--)
		depth += !!strchr(")>]", end[-1]) - !!strchr("(<[", end[-1]);
	for (start = end; start > name && is_word_character(start[-1]);)
		start--;
	if (g_ascii_isdigit(*start) || g_str_has_prefix(start, "operator"))
		start = end;
	return g_strndup(start, end - start);
}

/* Whether @word is followed by a parenthesis there, as in a definition or a call. */
static bool names_function(const char *line, const char *word)
{
	for (const char *at = strstr(line, word); at; at = strstr(at + 1, word))
		if ((at == line || !is_word_character(at[-1])) &&
		    at[strlen(word) + strspn(at + strlen(word), " ")] == '(')
			return true;
	return false;
}

/* A name that is nowhere in the file may have come from a macro. Python starts at a decorator. */
static bool has_moved(const struct source_file *file, const struct source_frame *source)
{
	const char *head = file->lines[source->start_line - 1];
	g_autofree char *word = last_identifier(source->name);

	if (strstr(head, word) || head[strspn(head, " \t")] == '@')
		return false;
	for (u32 i = 0; i < file->nr_lines; i++)
		if (names_function(file->lines[i], word))
			return true;
	return false;
}

struct source_file *sources_get(struct sources *sources, const struct binary *binary,
				const struct source_frame *source)
{
	struct source_file *file = g_hash_table_lookup(sources->files, source->file) ?:
				   load(sources, source->file);

	if (!file->lines)
		return file;
	if (source->line > file->nr_lines) {
		file->problem = g_strdup_printf("%s: there are samples at line %u, of %u",
						"is not the source that ran", source->line,
						file->nr_lines);
		g_clear_pointer(&file->lines, g_strfreev);
		return file;
	}
	if (!file->newer && built_at(sources, binary) && file->modified > built_at(sources, binary))
		file->newer = "it was changed after the program was built";
	/* JavaScript names many a function after what it is assigned to. */
	if (!file->moved && source->start_line && source->start_line <= source->line &&
	    binary->language != LANGUAGE_JAVASCRIPT && has_moved(file, source))
		file->moved = g_strdup_printf("%s does not start at line %u", source->name,
					      source->start_line);
	return file;
}

char *source_file_warning(const struct source_file *file)
{
	const bool both = file->newer && file->moved;
	g_autofree char *text = NULL;

	if (file->problem)
		text = g_strdup_printf("%s %s.", file->path ?: file->name, file->problem);
	else if (file->newer || file->moved)
		text = g_strdup_printf("%s %s the source that ran: %s%s%s.", file->path,
				       both ? "is not" : "may not be", file->newer ?: "",
				       both ? ", and " : "", file->moved ?: "");
	return text ? text_printable(text) : NULL;
}

char *source_file_line(const struct source_file *file, u32 line)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!file->lines || !line || line > file->nr_lines)
		return NULL;
	for (const char *at = file->lines[line - 1]; *at; at++) {
		if (text->len >= MAX_LINE_BYTES && (*at & 0xc0) != 0x80) {
			g_string_append(text, "...");
			break;
		}
		do {
			g_string_append_c(text, *at == '\t' ? ' ' : *at);
		} while (*at == '\t' && text->len % TAB_COLUMNS);
	}
	return text_printable(g_strchomp(text->str));
}

static void free_file(void *data)
{
	struct source_file *file = data;

	g_strfreev(file->lines);
	g_free(file->name);
	g_free(file->path);
	g_free(file->problem);
	g_free(file->moved);
	g_free(file);
}

struct sources *sources_new(const struct output_options *options, const struct metadata *metadata)
{
	struct sources *sources = g_new(struct sources, 1);

	*sources = (struct sources){ options, metadata,
				     g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
							   free_file),
				     g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	return sources;
}

void sources_free(struct sources *sources)
{
	g_hash_table_unref(sources->files);
	g_hash_table_unref(sources->built);
	g_free(sources);
}
