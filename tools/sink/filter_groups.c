// SPDX-License-Identifier: GPL-2.0
/* Each name may be given as the tool that people copy it from prints it. */
#include <fnmatch.h>

#include "tools/sink/filter_groups.h"

/* systemd's names have escapes such as \x2d, which are meant as they stand. */
static bool is_match(const char *glob, const char *value, int flags)
{
	return !strcmp(glob, value) || !fnmatch(glob, value, FNM_NOESCAPE | flags);
}

static char *after(char *text, const char *prefix)
{
	return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

/* A match takes in all below it. Without a slash at its start, it may begin at any level. */
static bool cgroup_matches(char *typed, const char *path)
{
	char *glob = after(after(after(typed, "0::"), "/sys/fs/cgroup/unified"), "/sys/fs/cgroup");

	while (g_str_has_suffix(glob, "/"))
		glob[strlen(glob) - 1] = '\0';
	if (!*glob || is_match(glob, path, FNM_LEADING_DIR))
		return true;
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		if (is_match(glob, slash + 1, FNM_LEADING_DIR))
			return true;
	return false;
}

static bool unit_matches(char *typed, const char *unit)
{
	g_autofree char *service = g_strconcat(typed, ".service", NULL);

	return is_match(typed, unit, 0) || is_match(service, unit, 0);
}

/* An id may be shortened. kubectl puts the runtime before it, as in containerd://ID. */
static bool id_matches(char *typed, const char *id)
{
	const char *scheme_end = strstr(typed, "://");
	g_autofree char *glob = g_strconcat(scheme_end ? scheme_end + strlen("://") : typed, "*",
					    NULL);

	return is_match(g_strdelimit(glob, "_", '-'), id, FNM_CASEFOLD);
}

static const struct {
	const char *key;
	bool (*matches)(char *typed, const char *value);
} kinds[NR_CGROUP_FILTERS] = {
	[BY_CGROUP] = { "cgroup", cgroup_matches },
	[BY_UNIT] = { "unit", unit_matches },
	[BY_CONTAINER] = { "container", id_matches },
	[BY_POD] = { "pod", id_matches },
};

static bool any_matches(const GPtrArray *globs, int kind, const struct metadata *metadata,
			const struct thread *thread)
{
	const char *tag = tag_of(metadata, thread, kinds[kind].key);
	const char *value = cgroup_value(thread, kinds[kind].key);

	for (guint i = 0; i < globs->len; i++) {
		g_autofree char *typed = g_strstrip(g_strdup(globs->pdata[i]));

		if ((tag && is_match(typed, tag, 0)) ||
		    (value && kinds[kind].matches(typed, value)))
			return true;
	}
	return false;
}

bool group_filter_keeps(const struct group_filter *filter, const struct metadata *metadata,
			const struct thread *thread)
{
	for (int kind = 0; kind < NR_CGROUP_FILTERS; kind++)
		if (filter->globs[kind] &&
		    !any_matches(filter->globs[kind], kind, metadata, thread))
			return false;
	for_each_tag(filter->tags) {
		const char *value = group_value(metadata, thread, g_tree_node_key(tag));

		if (!value || !is_match(g_tree_node_value(tag), value, 0))
			return false;
	}
	return true;
}

bool group_filter_needs_cgroups(const struct group_filter *filter)
{
	for (int kind = 0; kind < NR_CGROUP_FILTERS; kind++)
		if (filter->globs[kind])
			return true;
	return false;
}

void group_filter_share(const struct group_filter *filter)
{
	for (int kind = 0; kind < NR_CGROUP_FILTERS; kind++)
		if (filter->globs[kind])
			g_ptr_array_ref(filter->globs[kind]);
	if (filter->tags)
		g_tree_ref(filter->tags);
}

void group_filter_clear(struct group_filter *filter)
{
	for (int kind = 0; kind < NR_CGROUP_FILTERS; kind++)
		g_clear_pointer(&filter->globs[kind], g_ptr_array_unref);
	g_clear_pointer(&filter->tags, g_tree_unref);
}
