// SPDX-License-Identifier: GPL-2.0
/* stackprof table: compile unwind tables ahead of a recording. */
#include <fcntl.h>
#include <unistd.h>

#include "tools/base/cli.h"
#include "tools/cfi/cfi.h"
#include "tools/cmd/commands.h"
#include "tools/elf/elf.h"

/* Stripping changes the ELF header, which may share a segment with the code. */
static bool find_origin(const struct elf_file *file, struct stackprof_origin *origin)
{
	const u64 headers = file->header.e_phoff +
			    (u64)file->nr_segments * file->header.e_phentsize;
	g_autofree u8 *code = NULL;
	u64 start = UINT32_MAX, end = 0;

	for (size_t i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
			start = MIN(start, segment->p_offset);
			end = MAX(end, MIN(segment->p_offset + segment->p_filesz, UINT32_MAX));
		}
	}
	start = MIN(headers < end ? MAX(start, headers) : start, end);
	code = elf_file_read(file, start, end - start);
	if (!code && start < end)
		return false;

	*origin = (struct stackprof_origin){
		STACKPROF_ORIGIN_MAGIC, start, end - start,
		stackprof_hash(STACKPROF_HASH_START, code, end - start)
	};
	for (u32 *word = &origin->magic; word <= &origin->hash; word++)
		*word = file->big_endian ? GUINT32_TO_BE(*word) : GUINT32_TO_LE(*word);
	return true;
}

static bool save(GBytes *table, int fd, const char *directory, const char *path, GError **error)
{
	g_autofree char *base = g_path_get_basename(path);
	g_autofree char *name = g_strdup_printf("%s/%s.table", directory, base);
	g_autoptr(GString) contents = g_string_new_len(g_bytes_get_data(table, NULL),
						       (gssize)g_bytes_get_size(table));
	struct elf_file *file = elf_file_open(fd, path, NULL);
	struct stackprof_origin origin;
	const bool found = file && find_origin(file, &origin);

	elf_file_close(file);
	if (!found)
		return fail(error, "cannot read the code of %s", path);
	if (g_mkdir_with_parents(directory, 0777))
		return fail_errno(error, "cannot make %s", directory);
	g_string_append_len(contents, (const char *)&origin, sizeof(origin));
	return g_file_set_contents(name, contents->str, (gssize)contents->len, error);
}

static bool compile(const char *path, const char *sysroot, const char *directory, GError **error)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	g_autoptr(GBytes) table = NULL;
	bool done;

	if (fd < 0)
		return fail_errno(error, "cannot open %s", path);
	table = cfi_table(fd, path, sysroot, error);
	done = table && (!directory || save(table, fd, directory, path, error));
	close(fd);
	return done;
}

static void refuse_clashes(char **paths)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (; *paths; paths++)
		if (!g_hash_table_add(seen, g_path_get_basename(*paths)))
			cli_usage_error("the table of %s would replace that of an earlier file",
					*paths);
}

int cmd_table(int argc, char **argv)
{
	const char *directory = NULL, *sysroot = NULL;
	const struct cli_option options[] = {
		{ 'o', "output", "DIR", "also write each table to DIR/NAME.table", cli_string,
		  .value = &directory },
		{ 0, "sysroot", "DIR", "look for debug files under DIR", cli_string,
		  .value = &sysroot },
		{}
	};
	const struct cli_command command = {
		.name = "stackprof table",
		.synopsis = "[OPTION...] FILE...",
		.description = "Compile the unwind tables of programs and libraries into the\n"
			       "cache, or for a machine that cannot compile its own.\n",
		.examples = "stackprof table /usr/lib/x86_64-linux-gnu/libLLVM-14.so.1\n"
			    "stackprof table -o tables target/bin/server target/lib/libc.so.6\n",
		.options = options,
		.max_operands = INT_MAX,
	};
	char **paths = cli_parse(&command, argc, argv);
	int status = 0;

	if (!*paths)
		cli_usage_error("no file given");
	if (directory)
		refuse_clashes(paths);

	for (; *paths; paths++) {
		g_autoptr(GError) error = NULL;

		if (!compile(*paths, sysroot, directory, &error))
			status = cli_failure(error);
	}
	return status;
}
