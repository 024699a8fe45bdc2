// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/base/suggest.h"
#include "tools/base/text.h"
#include "tools/cmd/commands.h"
#include "tools/probe/kernel.h"
#include "tools/session/diagnose.h"
#include "tools/session/events.h"
#include "tools/session/probes.h"

static const struct cli_command list_command = {
	.name = "stackprof list",
	.synopsis = "[OPTION...] [GLOB]",
	.description = "Show the events that 'record -e' takes on this machine, one on each line.\n"
		       "A word without wildcards may be anywhere in a name. Kernel functions are\n"
		       "shown only with a GLOB, and those of a file with uprobe:FILE:GLOB.\n",
	.examples = "stackprof list\n"
		    "stackprof list 'sched:*'\n"
		    "stackprof list fsync\n"
		    "stackprof list 'uprobe:libc:*alloc'\n",
	.max_operands = 1,
};

/* @offered has every name that was compared with @glob, for near matches. */
struct listing {
	const char *glob;
	GPtrArray *offered;
	bool any;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool matches(const char *glob, const char *name)
{
	return is_glob(glob) ? !fnmatch(glob, name, 0) : !!strcasestr(name, glob);
}

/* Takes @names, which may be NULL. With @whole, the glob is for the prefix too. */
static bool show(struct listing *listing, const char *prefix, GPtrArray *names, bool whole)
{
	if (!names)
		return false;
	g_ptr_array_sort(names, compare_names);
	for (guint i = 0; i < names->len; i++) {
		char *event = g_strconcat(prefix, names->pdata[i], NULL);

		g_ptr_array_add(listing->offered, whole ? event : g_strdup(names->pdata[i]));
		if ((!i || strcmp(names->pdata[i - 1], names->pdata[i]) != 0) &&
		    matches(listing->glob, whole ? event : names->pdata[i])) {
			g_autofree char *text = text_printable(event);

			puts(text);
			listing->any = true;
		}
		if (!whole)
			g_free(event);
	}
	g_ptr_array_unref(names);
	return true;
}

/* "uprobe:FILE" stands for all its functions. */
static bool show_file(struct listing *listing, const char *typed, GError **error)
{
	const char *colon = strchr(typed + strlen(UPROBE_PREFIX), ':');
	g_autofree char *event = g_strconcat(typed, !colon ? ":*" : !colon[1] ? "*" : "", NULL);
	g_autofree char *prefix = NULL;
	const char *symbol;
	struct probed_file *file = probes_open_file(event, NULL, &symbol, error);

	if (!file)
		return false;
	prefix = g_strndup(event, symbol - event);
	listing->glob = colon && colon[1] ? typed + (symbol - event) : "*";
	show(listing, prefix, probed_file_names(file), false);
	probed_file_close(file);
	return true;
}

static bool show_machine(struct listing *listing, GError **error)
{
	const bool only_functions = g_str_has_prefix(listing->glob, KPROBE_PREFIX);
	const int control = only_functions ? -1 : module_open_control(error);

	if (only_functions)
		return show(listing, KPROBE_PREFIX, kernel_traceable_functions(error), true);
	if (control < 0)
		return false;
	close(control);
	if (!show(listing, "", events_of_module(error), true) ||
	    !show(listing, "", kernel_trace_events(error), true))
		return false;
	if (*listing->glob && !strchr(listing->glob, ':'))
		show(listing, KPROBE_PREFIX, kernel_traceable_functions(NULL), true);
	return true;
}

int cmd_list(int argc, char **argv)
{
	char **operands = cli_parse(&list_command, argc, argv);
	g_autoptr(GPtrArray) offered = g_ptr_array_new_with_free_func(g_free);
	const char *typed = operands[0] ? g_strstrip(operands[0]) : "";
	struct listing listing = { typed, offered };
	g_autoptr(GError) error = NULL;
	g_autofree char *hint = NULL;

	if (g_str_has_prefix(typed, UPROBE_PREFIX) ? !show_file(&listing, typed, &error) :
						     !show_machine(&listing, &error))
		return cli_failure(error);
	if (listing.any)
		return EXIT_SUCCESS;
	hint = near_matches_text(listing.glob, offered);
	fail(&error, "no event matches '%s'%s", typed, hint);
	return cli_failure(error);
}
