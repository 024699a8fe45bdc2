// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/capture/series.h"
#include "lib/error.h"

#define STAMP_FORMAT	"-%Y%m%dT%H%M%SZ"
#define STAMP_PATTERN	"-00000000T000000Z"

static const char *extension(const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	const char *dot = strrchr(name, '.');

	if (g_str_has_suffix(name, ".pb.gz"))
		return dot - strlen(".pb");
	return dot && dot != name ? dot : name + strlen(name);
}

char *series_name(const char *path, gint64 time)
{
	g_autoptr(GDateTime) when = g_date_time_new_from_unix_utc(time);
	g_autofree char *stamp = g_date_time_format(when, STAMP_FORMAT);
	const char *suffix = extension(path);

	return g_strdup_printf("%.*s%s%s", (int)(suffix - path), path, stamp, suffix);
}

static bool is_member(const char *name, const char *base)
{
	const size_t stem = extension(base) - base;

	if (strncmp(name, base, stem) != 0)
		return false;
	name += stem;
	for (const char *expected = STAMP_PATTERN; *expected; expected++, name++)
		if (*expected == '0' ? !g_ascii_isdigit(*name) : *name != *expected)
			return false;
	return !strcmp(name, base + stem);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void series_prune(const char *path, guint keep)
{
	g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *base = g_path_get_basename(path);
	DIR *directory = opendir(folder);
	const struct dirent *entry;

	if (!directory)
		return;
	while ((entry = readdir(directory)))
		if (is_member(entry->d_name, base))
			g_ptr_array_add(members, g_strdup(entry->d_name));

	g_ptr_array_sort(members, by_name);
	for (guint i = 0; i + keep < members->len; i++)
		if (unlinkat(dirfd(directory), members->pdata[i], 0))
			notice("cannot remove %s/%s: %s", folder, (char *)members->pdata[i],
			       g_strerror(errno));
	closedir(directory);
}
