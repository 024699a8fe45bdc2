// SPDX-License-Identifier: GPL-2.0
#include "tools/sink/functions.h"

GArray *functions_new(void)
{
	return g_array_new(FALSE, TRUE, sizeof(struct function_weight));
}

static struct function_weight *credit(GArray *functions, const struct label *label, bool merge,
				      const struct row *row)
{
	const struct label *key = merge ? label->sure->merged : label->sure;
	struct function_weight *function;

	if (key->id >= functions->len)
		g_array_set_size(functions, key->id + 1);
	function = &g_array_index(functions, struct function_weight, key->id);
	if (function->last_row != row) {
		function->total += row->weight;
		function->guessed += label->guessed ? row->weight : 0;
	}
	function->label = key;
	function->last_row = row;
	return function;
}

struct function_weight *functions_credit(GArray *functions, const struct label *label,
					 const struct row *row)
{
	return credit(functions, label, false, row);
}

GArray *functions_weigh(const struct profile *profile, struct labels *labels, bool merge)
{
	GArray *functions = functions_new();

	for_each_row(profile) {
		struct path path = row_path(labels, row);
		const struct label *leaf = path_owner(path, row_blames_caller(profile, row));

		for (size_t i = 0; i < path.length; i++) {
			const struct label *label = path.labels[i];

			if (label->source)
				credit(functions, label, merge, row);
		}
		credit(functions, leaf, merge, row)->self += row->weight;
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

GArray *functions_weigh_lines(const struct profile *profile, struct labels *labels)
{
	GArray *lines = functions_new();

	for_each_row(profile) {
		const struct place hot = stack_hot_line(row->stack, true,
							row_blames_caller(profile, row));
		struct path path = row_path(labels, row);

		for (size_t i = 0; i < path.length; i++)
			functions_credit(lines, path.labels[i], row);
		if (hot.frame)
			functions_credit(lines, labels_at(labels, hot), row)->self += row->weight;
	}
	return lines;
}

char *function_title(const struct function_weight *function)
{
	return label_with_guesses(function->label, function->guessed, function->total);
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
