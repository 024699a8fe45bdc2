// SPDX-License-Identifier: GPL-2.0
#include "tools/sink/functions.h"

GArray *functions_new(void)
{
	return g_array_new(FALSE, TRUE, sizeof(struct function_weight));
}

struct function_weight *functions_credit(GArray *functions, const struct label *label,
					 const struct row *row)
{
	struct function_weight *function;

	if (label->id >= functions->len)
		g_array_set_size(functions, label->id + 1);
	function = &g_array_index(functions, struct function_weight, label->id);
	if (function->last_row != row)
		function->total += row->weight;
	function->label = label;
	function->last_row = row;
	return function;
}

GArray *functions_weigh(const struct profile *profile, struct labels *labels, bool merge)
{
	GArray *functions = functions_new();

	for_each_row(profile) {
		struct path path = row_path(labels, row);
		const struct label *leaf = path_leaf(path);

		for (size_t i = 0; i < path.length; i++) {
			const struct label *label = path.labels[i];

			if (label->source)
				functions_credit(functions, merge ? label->merged : label, row);
		}
		functions_credit(functions, merge ? leaf->merged : leaf, row)->self += row->weight;
	}
	return functions;
}

GArray *functions_weigh_languages(const struct profile *profile, struct labels *labels)
{
	GArray *functions = functions_new();

	for_each_row(profile) {
		struct path path = row_path(labels, row);
		const struct label *innermost = NULL;

		for (size_t i = 0; i < path.length; i++) {
			if (!path.labels[i]->language)
				continue;
			innermost = path.labels[i];
			functions_credit(functions, innermost, row);
		}
		if (innermost)
			functions_credit(functions, innermost, row)->self += row->weight;
	}
	return functions;
}

static int heavier(u64 left, u64 right)
{
	return (left < right) - (left > right);
}

static int compare(const void *a, const void *b, void *by_total)
{
	const struct function_weight *left = a, *right = b;

	return (by_total ? 0 : heavier(left->self, right->self)) ?:
	       heavier(left->total, right->total) ?: heavier(left->self, right->self) ?:
	       strcmp(left->label->text, right->label->text);
}

void functions_sort(GArray *functions, bool by_total)
{
	struct function_weight *all = (void *)functions->data;
	u32 used = 0;

	for (u32 i = 0; i < functions->len; i++)
		if (all[i].label)
			all[used++] = all[i];
	g_array_set_size(functions, used);
	g_array_sort_with_data(functions, compare, GINT_TO_POINTER(by_total));
}

const char *label_file_name(const struct label *label)
{
	const char *slash = strrchr(label->file, '/');

	return slash ? slash + 1 : label->file;
}
