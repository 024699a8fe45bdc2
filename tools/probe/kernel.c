// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/probe/functions.h"
#include "tools/probe/kernel.h"

#define TRACEFS		"/sys/kernel/tracing"
#define KALLSYMS	"/proc/kallsyms"

/* A mount that only we can see, for a machine or a container that has none. */
static int mount_tracefs(void)
{
	const int context = fsopen("tracefs", FSOPEN_CLOEXEC);
	int root = -1;

	if (context < 0)
		return -1;
	if (!fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = fsmount(context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return root;
}

/* The first word of each line. */
static GPtrArray *read_tracefs(const char *name, GError **error)
{
	const int root = access(TRACEFS "/events", F_OK) ? mount_tracefs() :
			 open(TRACEFS, O_PATH | O_CLOEXEC);
	const int fd = root < 0 ? -1 : openat(root, name, O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	GPtrArray *words = NULL;
	char *line = NULL;
	size_t size;

	if (file) {
		words = g_ptr_array_new_with_free_func(g_free);
		while (getline(&line, &size, file) > 0)
			g_ptr_array_add(words, g_strndup(line, strcspn(line, "\n ")));
		fclose(file);
	} else {
		fail_errno(error, "cannot read %s/%s", TRACEFS, name);
	}
	free(line);
	if (root >= 0)
		close(root);
	return words;
}

GPtrArray *kernel_trace_events(GError **error)
{
	return read_tracefs("available_events", error);
}

GPtrArray *kernel_traceable_functions(GError **error)
{
	GPtrArray *names = read_tracefs("available_filter_functions", error);

	for (guint i = names ? names->len : 0; i--;)
		if (g_str_has_prefix(names->pdata[i], "__ftrace_invalid_address_") ||
		    is_part_of_function(names->pdata[i]))
			g_ptr_array_remove_index_fast(names, i);
	return names;
}

static void clear_function(void *function)
{
	g_free(((struct kernel_function *)function)->name);
}

/* A line is "ADDRESS TYPE NAME", perhaps with a tab and a module. */
GArray *kernel_find_functions(const char *glob, GError **error)
{
	FILE *file = fopen(KALLSYMS, "re");
	char *line = NULL, *at;
	GArray *found;
	size_t size;

	if (!file) {
		fail_errno(error, "cannot read %s", KALLSYMS);
		return NULL;
	}
	found = g_array_new(FALSE, FALSE, sizeof(struct kernel_function));
	g_array_set_clear_func(found, clear_function);
	while (getline(&line, &size, file) > 0) {
		struct kernel_function function;

		at = strchr(line, ' ');
		if (!at || !at[1] || !strchr("tTW", at[1]) || at[2] != ' ')
			continue;
		at += 3;
		at[strcspn(at, "\t\n")] = '\0';
		if (!symbol_matches(glob, at) || g_str_has_prefix(at, "__pfx_") ||
		    g_str_has_prefix(at, "__cfi_"))
			continue;
		function = (struct kernel_function){ g_strdup(at),
			g_ascii_strtoull(line, NULL, 16) };
		g_array_append_val(found, function);
	}
	free(line);
	fclose(file);
	return found;
}
