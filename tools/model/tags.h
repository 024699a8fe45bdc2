/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tags are what --label adds. Those of a whole recording are in its metadata. Where merged
 * files disagree, each thread has those of its own file.
 */
#ifndef _STACKPROF_TAGS_H
#define _STACKPROF_TAGS_H

#include "tools/base/cli.h"
#include "tools/model/metadata.h"
#include "tools/model/named.h"

#define TAGS_MAX	64
#define TAG_KEY_MAX	128
#define TAG_VALUE_MAX	1024

/* A set of tags is a tree of strings by key. NULL is an empty one. Both strings are copied. */
void tags_set(GTree **tags, const char *key, const char *value);
void tags_set_all(GTree **tags, GTree *from);

/* NULL if there is none with that key. */
static inline const char *tags_get(GTree *tags, const char *key)
{
	return tags ? g_tree_lookup(tags, key) : NULL;
}

static inline GTreeNode *tags_first(GTree *tags)
{
	return tags ? g_tree_node_first(tags) : NULL;
}

/* Declares the GTreeNode "tag" for the statement that follows. */
#define for_each_tag(tags) for (GTreeNode *tag = tags_first(tags); tag; tag = g_tree_node_next(tag))

/* For &cli_option.parse, with CLI_REPEATS: adds "KEY=VALUE" to the GTree * at @value. */
bool cli_tag(const struct cli_option *option, const char *text, GError **error);

typedef void (*tag_fn)(void *context, const char *key, const char *value);

/* Calls @take once for each tag of the samples of @thread; or, if that is NULL, of all samples. */
void tags_foreach(const struct metadata *metadata, const struct thread *thread, tag_fn take,
		  void *context);

/* The value of one of those, or NULL. */
const char *tag_of(const struct metadata *metadata, const struct thread *thread, const char *key);

#endif /* _STACKPROF_TAGS_H */
