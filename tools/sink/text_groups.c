// SPDX-License-Identifier: GPL-2.0
/* The sections of the text report that share the profile out among groups of threads. */
#include "tools/sink/format.h"
#include "tools/sink/groups.h"

/* Of a table that was not asked for. */
#define HEAVIEST_GROUPS	10

struct group {
	char *title;
	u64 weight;
};

static void free_group(void *group)
{
	g_free(((struct group *)group)->title);
	g_free(group);
}

static int heaviest_first(const void *a, const void *b)
{
	const struct group *left = *(const struct group **)a, *right = *(const struct group **)b;

	return (left->weight < right->weight) - (left->weight > right->weight) ?:
	       strcmp(left->title, right->title);
}

static GPtrArray *gather_groups(const struct profile *profile, char *const *keys)
{
	g_autoptr(GHashTable) by_title = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);

	for_each_thread(profile) {
		g_autofree char *title = group_title(profile->metadata, each->thread, keys);
		struct group *group = g_hash_table_lookup(by_title, title);

		if (!group) {
			group = g_new0(struct group, 1);
			group->title = g_steal_pointer(&title);
			g_hash_table_insert(by_title, group->title, group);
			g_ptr_array_add(groups, group);
		}
		group->weight += each->weight;
	}
	g_ptr_array_sort(groups, heaviest_first);
	return groups;
}

static void write_group(const struct report *report, const struct group *group)
{
	fprintf(report->out, "%7.2f%% %12llu  %s\n", profile_percent(report->profile, group->weight),
		profile_count(report->profile, group->weight), group->title);
}

static void write_table(const struct report *report, const GPtrArray *groups, const char *heading,
			u32 most)
{
	g_autofree char *others = NULL;
	struct group rest = {};
	u32 nr_others = 0;

	fprintf(report->out, "\nBy %s\n\n%8s %12s  %s\n", heading, "share",
		profile_count_unit(report->profile), heading);
	for (u32 i = 0; i < groups->len; i++) {
		const struct group *group = groups->pdata[i];
		const double share = profile_percent(report->profile, group->weight);

		if (i < HEAVIEST_GROUPS || (i < most && share >= report->options->min_percent)) {
			write_group(report, group);
			continue;
		}
		rest.weight += group->weight;
		nr_others++;
	}
	others = g_strdup_printf("(%u more)", nr_others);
	rest.title = others;
	if (nr_others)
		write_group(report, &rest);
}

void write_groups(const struct report *report)
{
	static char *const by_cgroup[] = { "cgroup", NULL };
	char *const *const keys = report->options->by ?: by_cgroup;
	g_autoptr(GPtrArray) groups = gather_groups(report->profile, keys);
	g_autofree char *heading = g_strjoinv(", ", (char **)keys);

	if (report->options->by || groups->len > 1)
		write_table(report, groups, heading, report->options->by ? G_MAXUINT32 : 0);
}
