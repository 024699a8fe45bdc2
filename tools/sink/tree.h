/* SPDX-License-Identifier: GPL-2.0 */
/* Paths, merged from their start. A tree can be too deep for recursion: use tree_next(). */
#ifndef _STACKPROF_TREE_H
#define _STACKPROF_TREE_H

#include "tools/base/arena.h"
#include "tools/base/pair_map.h"
#include "tools/sink/labels.h"

/* The root has no label, an id of 0 and a depth of 0. A parent has a lower id than its children. */
struct node {
	const struct label *label;
	struct node *parent;
	struct node *child;
	struct node *sibling;
	u64 total;
	u64 self;
	u64 guessed;
	u32 id;
	u32 depth;
};

/* What makes two labels the same. */
enum tree_key {
	KEY_FUNCTION,	/* a guess counts under its function */
	KEY_NAME,	/* likewise, and whatever its file is */
	KEY_FOLDED,	/* they read the same in a folded stack */
};

/* Start from all zeros, but for @key. */
struct tree {
	enum tree_key key;
	struct node root;
	u32 last_id;
	struct pair_map index;
	struct arena arena;
};

enum tree_order {
	ORDER_BY_NAME,
	ORDER_BY_WEIGHT,
};

/* Returns the node at the end of @path. */
struct node *tree_add(struct tree *tree, struct path path, u64 weight);

/* NULL if @parent has no such child. */
struct node *tree_child(const struct tree *tree, const struct node *parent,
			const struct label *label);

void tree_sort(struct tree *tree, enum tree_order order);

/* Depth first, passing over @node's children unless @descend is set. NULL at the end. */
struct node *tree_next(const struct node *node, bool descend);

void tree_clear(struct tree *tree);

#endif /* _STACKPROF_TREE_H */
