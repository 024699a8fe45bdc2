// SPDX-License-Identifier: GPL-2.0
#include "tools/model/tags.h"

static int compare_keys(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

void tags_set(GTree **tags, const char *key, const char *value)
{
	*tags = *tags ?: g_tree_new_full(compare_keys, NULL, g_free, g_free);
	g_tree_replace(*tags, g_strdup(key), g_strdup(value));
}

void tags_set_all(GTree **tags, GTree *from)
{
	for_each_tag(from)
		tags_set(tags, g_tree_node_key(tag), g_tree_node_value(tag));
}

static bool is_key(const char *key)
{
	const char *const allowed = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-/";

	return (g_ascii_isalpha(*key) || *key == '_') && !key[strspn(key, allowed)];
}

bool cli_tag(const struct cli_option *option, const char *text, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(text, "=", 2);
	GTree **tags = option->value;
	const char *key, *value, *earlier;

	if (!parts[0] || !parts[1])
		return fail(error, "'%s' is not KEY=VALUE", text);
	key = g_strstrip(parts[0]);
	value = g_strstrip(parts[1]);
	if (!is_key(key))
		return fail(error, "the key '%s' must start with a letter, %s", key,
			    "and have only letters, digits and _.-/");
	if (!*value || !g_utf8_validate(value, -1, NULL))
		return fail(error, "the value of %s is %s", key, *value ? "not UTF-8" : "empty");
	if (strlen(key) > TAG_KEY_MAX || strlen(value) > TAG_VALUE_MAX)
		return fail(error, "a key may have %d bytes, and a value %d", TAG_KEY_MAX,
			    TAG_VALUE_MAX);

	earlier = tags_get(*tags, key);
	if (earlier && strcmp(earlier, value) != 0)
		return fail(error, "%s is both '%s' and '%s'", key, earlier, value);
	if (!earlier && *tags && g_tree_nnodes(*tags) == TAGS_MAX)
		return fail(error, "more than %d labels", TAGS_MAX);
	tags_set(tags, key, value);
	return true;
}

static const char *own_tag(const struct thread *thread, const char *key)
{
	for (const struct tag *tag = thread ? thread->tags : NULL; tag && tag->key; tag++)
		if (!strcmp(tag->key, key))
			return tag->value;
	return NULL;
}

void tags_foreach(const struct metadata *metadata, const struct thread *thread, tag_fn take,
		  void *context)
{
	for_each_tag(metadata->tags)
		if (!own_tag(thread, g_tree_node_key(tag)))
			take(context, g_tree_node_key(tag), g_tree_node_value(tag));
	for (const struct tag *tag = thread ? thread->tags : NULL; tag && tag->key; tag++)
		take(context, tag->key, tag->value);
}

const char *tag_of(const struct metadata *metadata, const struct thread *thread, const char *key)
{
	return own_tag(thread, key) ?: tags_get(metadata->tags, key);
}
