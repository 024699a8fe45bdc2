// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <unistd.h>

#include "tools/base/memory.h"

#define VERSION_2_LINE	"0::"

static u64 cgroup_limit(const char *group)
{
	g_autofree char *path = g_strconcat("/sys/fs/cgroup", group, "/memory.max", NULL);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL) || !g_ascii_isdigit(*text))
		return G_MAXUINT64;
	return g_ascii_strtoull(text, NULL, 10);
}

static void *find_limit(void *limit)
{
	u64 least = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	g_autofree char *text = NULL;
	char *group = NULL, *slash;
	u64 limit_here;

	if (g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
		group = strstr(text, VERSION_2_LINE "/");
	if (group) {
		group += strlen(VERSION_2_LINE);
		for (slash = strchrnul(group, '\n'); slash; slash = strrchr(group, '/')) {
			*slash = '\0';
			limit_here = cgroup_limit(group);
			least = MIN(least, limit_here);
		}
	}
	*(u64 *)limit = least;
	return limit;
}

u64 memory_limit(void)
{
	static GOnce once = G_ONCE_INIT;
	static u64 limit;

	return *(u64 *)g_once(&once, find_limit, &limit);
}
