// SPDX-License-Identifier: GPL-2.0
/* stackprof table: compile unwind tables ahead of a recording. */
#include <fcntl.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "lib/cfi/cfi.h"
#include "lib/cli.h"

static bool save(GBytes *table, const char *directory, const char *path, GError **error)
{
	g_autofree char *base = g_path_get_basename(path);
	g_autofree char *name = g_strdup_printf("%s/%s.table", directory, base);

	if (g_mkdir_with_parents(directory, 0777))
		return fail_errno(error, "cannot make %s", directory);
	return g_file_set_contents(name, g_bytes_get_data(table, NULL),
				   (gssize)g_bytes_get_size(table), error);
}

static bool compile(const char *path, const char *sysroot, const char *directory, GError **error)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	g_autoptr(GBytes) table = NULL;

	if (fd < 0)
		return fail_errno(error, "cannot open %s", path);
	table = cfi_table(fd, path, sysroot, error);
	close(fd);
	return table && (!directory || save(table, directory, path, error));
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
