// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/sink/series.h"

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

static char *name_at(const char *path, gint64 time)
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

/* The clock may have been set back, onto the times of earlier files. */
char *series_next(struct series *series, gint64 time)
{
	char *path = name_at(series->path, time);
	struct stat status;

	while (!lstat(path, &status)) {
		g_free(path);
		path = name_at(series->path, ++time);
	}
	g_queue_push_tail(&series->own, g_path_get_basename(path));
	if (series->own.length > series->keep + 1ULL)
		g_free(g_queue_pop_head(&series->own));
	return path;
}

static int oldest_first(const void *left, const void *right, void *ranks)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;
	const guint rank_a = GPOINTER_TO_UINT(g_hash_table_lookup(ranks, a));
	const guint rank_b = GPOINTER_TO_UINT(g_hash_table_lookup(ranks, b));

	return rank_a == rank_b ? strcmp(a, b) : rank_a < rank_b ? -1 : 1;
}

static void sort_members(struct series *series, GPtrArray *members)
{
	g_autoptr(GHashTable) ranks = g_hash_table_new(g_str_hash, g_str_equal);
	guint rank = 0;

	for (GList *own = series->own.head; own; own = own->next)
		g_hash_table_insert(ranks, own->data, GUINT_TO_POINTER(++rank));
	g_ptr_array_sort_with_data(members, oldest_first, ranks);
}

void series_prune(struct series *series)
{
	g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder = g_path_get_dirname(series->path);
	g_autofree char *base = g_path_get_basename(series->path);
	DIR *directory = series->keep ? opendir(folder) : NULL;
	const struct dirent *entry;

	if (!directory)
		return;
	while ((entry = readdir(directory)))
		if (is_member(entry->d_name, base))
			g_ptr_array_add(members, g_strdup(entry->d_name));

	sort_members(series, members);
	for (guint i = 0; (guint64)i + series->keep < members->len; i++)
		if (unlinkat(dirfd(directory), members->pdata[i], 0))
			notice("cannot remove %s/%s: %s", folder, (char *)members->pdata[i],
			       g_strerror(errno));
	closedir(directory);
}

void series_clear(struct series *series)
{
	g_queue_clear_full(&series->own, g_free);
}
