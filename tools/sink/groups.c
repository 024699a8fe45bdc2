// SPDX-License-Identifier: GPL-2.0
#include "tools/base/suggest.h"
#include "tools/sink/groups.h"
#include "tools/sink/labels.h"

const char *const cgroup_keys[] = { "unit", "pod", "container", "cgroup", NULL };
static const char *const other_keys[] = { "comm", "pid", "tid", "host", NULL };

static bool is_built_in(const char *key)
{
	return g_strv_contains(cgroup_keys, key) || g_strv_contains(other_keys, key);
}

bool cli_group_keys(const struct cli_option *option, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n,", -1);
	char ***keys = option->value;
	bool any = false;

	for (char **word = words; *word; word++) {
		g_autofree char *lower = g_ascii_strdown(*word, -1);
		const char *key = is_built_in(lower) ? lower : *word;
		const guint count = *keys ? g_strv_length(*keys) : 0;

		any |= *key;
		if (!*key || (count && g_strv_contains((const char **)*keys, key)))
			continue;
		*keys = g_renew(char *, *keys, count + 2);
		(*keys)[count] = g_strdup(key);
		(*keys)[count + 1] = NULL;
	}
	return any || fail(error, "%s is empty", option->argument);
}

const char *cgroup_value(const struct thread *thread, const char *key)
{
	const struct cgroup *cgroup = thread->cgroup;

	if (!cgroup)
		return NULL;
	return !strcmp(key, "cgroup") ? cgroup->path : !strcmp(key, "unit") ? cgroup->unit :
	       !strcmp(key, "container") ? cgroup->container :
	       !strcmp(key, "pod") ? cgroup->pod : NULL;
}

const char *group_value(const struct metadata *metadata, const struct thread *thread,
			const char *key)
{
	return tag_of(metadata, thread, key) ?:
	       !strcmp(key, "host") ? metadata_host(metadata) : cgroup_value(thread, key);
}

char *group_text(const struct metadata *metadata, const struct thread *thread, const char *key)
{
	g_autofree char *made = NULL;

	if (!strcmp(key, "comm"))
		return function_text(thread->comm);
	if (!strcmp(key, "pid"))
		return g_strdup_printf("pid=%u", thread->pid);
	if (!strcmp(key, "tid"))
		made = g_strdup_printf("%s %u/%u", thread->comm, thread->pid, thread->tid);
	else if (!group_value(metadata, thread, key))
		made = g_strdup_printf("[no %s]", key);
	return function_text(made ?: group_value(metadata, thread, key));
}

char *group_title(const struct metadata *metadata, const struct thread *thread, char *const *keys)
{
	GString *title = g_string_new(NULL);

	for (char *const *key = keys; *key; key++) {
		g_autofree char *text = group_text(metadata, thread, *key);

		g_string_append_printf(title, "%s%s", key == keys ? "" : "  ", text);
	}
	return g_string_free(title, FALSE);
}

static void offer_key(void *suggestion, const char *key, const char *value)
{
	suggestion_offer(suggestion, key);
}

static bool check_key(const struct metadata *metadata, const GPtrArray *threads, const char *key,
		      GError **error)
{
	struct suggestion suggestion = { key };
	g_autofree char *hint = NULL;

	for (guint i = 0; i < threads->len; i++)
		if (tag_of(metadata, threads->pdata[i], key))
			return true;
	for (guint i = 0; i < threads->len; i++)
		tags_foreach(metadata, threads->pdata[i], offer_key, &suggestion);
	for (const char *const *each = cgroup_keys; *each; each++)
		suggestion_offer(&suggestion, *each);
	hint = suggestion_text(&suggestion, "");
	return fail(error, "--by: no sample has a label '%s'%s", key,
		    *hint ? hint : "; try unit, pod, container, cgroup, host, comm, pid or tid");
}

bool groups_check_keys(const struct metadata *metadata, const GPtrArray *threads,
		       char *const *keys, GError **error)
{
	for (; keys && *keys && threads->len; keys++)
		if (!is_built_in(*keys) && !check_key(metadata, threads, *keys, error))
			return false;
	return true;
}
