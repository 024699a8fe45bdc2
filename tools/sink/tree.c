// SPDX-License-Identifier: GPL-2.0
#include "tools/sink/tree.h"

/* Most nodes have one child, which is then found without the index. */
static bool is_indexed(const struct node *parent)
{
	return parent->child && parent->child->sibling;
}

struct node *tree_child(const struct tree *tree, const struct node *parent,
			const struct label *label)
{
	if (parent->child && parent->child->label == label)
		return parent->child;
	return is_indexed(parent) ? pair_map_get(&tree->index, parent->id, label->id) : NULL;
}

static struct node *add_child(struct tree *tree, struct node *parent, const struct label *label)
{
	struct node *node = arena_alloc(&tree->arena, sizeof(*node));

	if (parent->child && !is_indexed(parent))
		pair_map_set(&tree->index, parent->id, parent->child->label->id, parent->child);
	if (parent->child)
		pair_map_set(&tree->index, parent->id, label->id, node);
	*node = (struct node){ .label = label, .parent = parent, .sibling = parent->child,
			       .id = ++tree->last_id, .depth = parent->depth + 1 };
	parent->child = node;
	return node;
}

struct node *tree_add(struct tree *tree, struct path path, u64 weight)
{
	struct node *node = &tree->root;

	node->total += weight;
	for (size_t i = 0; i < path.length; i++) {
		const struct label *label = tree->key == KEY_FOLDED ? path.labels[i] :
								      path.labels[i]->sure;

		label = tree->key == KEY_FUNCTION ? label : label->merged;
		node = tree_child(tree, node, label) ?: add_child(tree, node, label);
		node->guessed += path.labels[i]->guessed ? weight : 0;
		node->total += weight;
	}
	node->self += weight;
	return node;
}

static int by_name(const void *a, const void *b)
{
	const struct label *left = (*(const struct node **)a)->label;
	const struct label *right = (*(const struct node **)b)->label;

	return strcmp(left->folded, right->folded) ?: strcmp(left->file, right->file);
}

static int by_weight(const void *a, const void *b)
{
	u64 left = (*(const struct node **)a)->total;
	u64 right = (*(const struct node **)b)->total;

	return left == right ? by_name(a, b) : left < right ? 1 : -1;
}

void tree_sort(struct tree *tree, enum tree_order order)
{
	g_autoptr(GPtrArray) children = g_ptr_array_new();

	for (struct node *node = &tree->root; node; node = tree_next(node, true)) {
		struct node **link = &node->child;

		if (!is_indexed(node))
			continue;
		g_ptr_array_set_size(children, 0);
		for (struct node *child = node->child; child; child = child->sibling)
			g_ptr_array_add(children, child);
		g_ptr_array_sort(children, order == ORDER_BY_NAME ? by_name : by_weight);
		for (u32 i = 0; i < children->len; i++) {
			*link = children->pdata[i];
			link = &(*link)->sibling;
		}
		*link = NULL;
	}
}

struct node *tree_next(const struct node *node, bool descend)
{
	if (descend && node->child)
		return node->child;
	while (node && !node->sibling)
		node = node->parent;
	return node ? node->sibling : NULL;
}

void tree_clear(struct tree *tree)
{
	pair_map_clear(&tree->index);
	arena_clear(&tree->arena);
}
