// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/push/options.h"

#define PROGRAM	"stackprof-push"

void push_options_add(struct push_options *push, GArray *options)
{
	const struct cli_option table[] = {
		{ 0, "credentials", "FILE", "a token, USER:PASSWORD or headers, for the store",
		  cli_string, &push->credentials },
		{ 0, "ca-file", "FILE", "trust these certificates, and not the system's",
		  cli_string, &push->ca_file },
		{ 0, "timeout", "SECONDS", "wait this long for the store's answer (10)",
		  cli_duration, &push->timeout },
		{ 0, "retry-for", "SECONDS", "before exiting, keep trying the store this long",
		  cli_duration, &push->retry_for },
	};

	g_array_append_vals(options, table, ARRAY_SIZE(table));
}

static void spell_duration(GStrvBuilder *words, const char *option, u64 nanoseconds)
{
	g_autofree char *text = g_strdup_printf("%llums", nanoseconds / NSEC_PER_MSEC ?: 1);

	if (nanoseconds)
		g_strv_builder_add_many(words, option, text, NULL);
}

void push_options_spell(const struct push_options *push, GStrvBuilder *words)
{
	if (push->credentials)
		g_strv_builder_add_many(words, "--credentials", push->credentials, NULL);
	if (push->ca_file)
		g_strv_builder_add_many(words, "--ca-file", push->ca_file, NULL);
	spell_duration(words, "--timeout", push->timeout);
	spell_duration(words, "--retry-for", push->retry_for);
}

char *push_take_credentials(void)
{
	char *value = getenv(CREDENTIALS_VARIABLE);
	char *copy = value && *value ? g_strdup(value) : NULL;

	/* /proc/PID/environ shows the bytes that the process started with. */
	if (value)
		explicit_bzero(value, strlen(value));
	unsetenv(CREDENTIALS_VARIABLE);
	return copy;
}

char *push_program(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = self ? g_path_get_dirname(self) : NULL;
	g_autofree char *beside = folder ? g_build_filename(folder, PROGRAM, NULL) : NULL;
	char *path = beside ? g_find_program_in_path(beside) : NULL;

	path = path ?: g_find_program_in_path(PROGRAM);
	if (!path)
		fail(error, "pushing takes %s, which is not beside stackprof or in PATH", PROGRAM);
	return path;
}
