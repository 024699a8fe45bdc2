// SPDX-License-Identifier: GPL-2.0
/* The sections of the text report that share the profile out among groups of threads. */
#include "tools/sink/format.h"
#include "tools/sink/groups.h"

/* Of a table that was not asked for. */
#define BUSIEST_GROUPS	10

struct group {
	char *title;
	u64 weight;
	u64 weights[NR_STATES];
};

static void add_weights(struct group *group, const u64 *weights)
{
	for (int state = 0; state < NR_STATES; state++) {
		group->weights[state] += weights[state];
		group->weight += weights[state];
	}
}

static void free_group(void *group)
{
	g_free(((struct group *)group)->title);
	g_free(group);
}

static int more_first(u64 left, u64 right)
{
	return (left < right) - (left > right);
}

/* In wall time, all threads that live throughout weigh the same. */
static int busiest_first(const void *a, const void *b)
{
	const struct group *left = *(const struct group **)a, *right = *(const struct group **)b;

	return more_first(left->weights[STATE_RUNNING], right->weights[STATE_RUNNING]) ?:
	       more_first(left->weight, right->weight) ?: strcmp(left->title, right->title);
}

static GPtrArray *gather_groups(const struct profile *profile, char *const *keys)
{
	g_autoptr(GHashTable) by_title = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);

	for (const struct thread_weight *each = profile_thread(profile, 0); each;
	     each = profile_thread(profile, each->thread->id + 1)) {
		g_autofree char *title = group_title(profile->metadata, each->thread, keys);
		struct group *group = g_hash_table_lookup(by_title, title);

		if (!group) {
			group = g_new0(struct group, 1);
			group->title = g_steal_pointer(&title);
			g_hash_table_insert(by_title, group->title, group);
			g_ptr_array_add(groups, group);
		}
		add_weights(group, each->weights);
	}
	g_ptr_array_sort(groups, busiest_first);
	return groups;
}

/* The first of the states that have a column. */
static int first_state(const struct event *event)
{
	return event->wall ? STATE_RUNNING : event->off_cpu ? STATE_RUNNABLE : NR_STATES;
}

static void write_group(const struct report *report, const struct group *group)
{
	const struct profile *profile = report->profile;

	fprintf(report->out, "%7.2f%% %12s", profile_percent(profile, group->weight),
		profile_amount(profile, group->weight, false).text);
	for (int state = first_state(profile->event); state < NR_STATES; state++)
		fprintf(report->out, " %8.1f%%",
			100.0 * group->weights[state] / MAX(group->weight, 1));
	fprintf(report->out, "  %s\n", group->title);
}

static void write_table(const struct report *report, const GPtrArray *groups, const char *heading)
{
	g_autofree char *others = NULL;
	struct group rest = {};
	u32 nr_others = 0;

	fprintf(report->out, "\nBy %s\n\n%8s %12s", heading, "share",
		profile_amount_heading(report->profile));
	for (int state = first_state(report->profile->event); state < NR_STATES; state++)
		fprintf(report->out, " %9s", state_names[state]);
	fprintf(report->out, "  %s\n", heading);
	for (u32 i = 0; i < groups->len; i++) {
		const struct group *group = groups->pdata[i];
		const double share = profile_percent(report->profile, group->weight);

		if (i < BUSIEST_GROUPS ||
		    (report->options->by && share >= report->options->min_percent)) {
			write_group(report, group);
			continue;
		}
		add_weights(&rest, group->weights);
		nr_others++;
	}
	others = g_strdup_printf("(%u more)", nr_others);
	rest.title = others;
	if (nr_others)
		write_group(report, &rest);
}

void write_groups(const struct report *report)
{
	static char *const by_cgroup[] = { "cgroup", NULL }, *const by_thread[] = { "tid", NULL };
	char *const *const keys = report->options->by ?: by_cgroup;
	g_autoptr(GPtrArray) groups = gather_groups(report->profile, keys);
	g_autofree char *heading = g_strjoinv(", ", (char **)keys);

	if (report->options->by || groups->len > 1)
		write_table(report, groups, heading);
	if (!report->options->by && report->profile->event->wall) {
		g_autoptr(GPtrArray) threads = gather_groups(report->profile, by_thread);

		write_table(report, threads, "thread");
	}
}
