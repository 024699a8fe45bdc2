// SPDX-License-Identifier: GPL-2.0
#include "tools/sink/format.h"

bool write_folded(const struct report *report, GError **error)
{
	g_autoptr(GArray) ends = g_array_new(FALSE, TRUE, sizeof(size_t));
	g_autoptr(GString) line = g_string_new(NULL);
	struct tree tree = { KEY_FOLDED };
	u64 sum = 0;

	report_tree(report, &tree);
	tree_sort(&tree, ORDER_BY_NAME);
	for (const struct node *node = tree.root.child; node; node = tree_next(node, true)) {
		u64 count = node->self ? profile_count_next(report->profile, &sum, node->self) : 0;

		g_array_set_size(ends, node->depth + 1);
		g_string_truncate(line, g_array_index(ends, size_t, node->depth - 1));
		if (node->depth > 1)
			g_string_append_c(line, ';');
		g_string_append(line, node->label->folded);
		g_array_index(ends, size_t, node->depth) = line->len;
		if (count && fprintf(report->out, "%s %llu\n", line->str, count) < 0)
			break;
	}
	tree_clear(&tree);
	return true;
}
