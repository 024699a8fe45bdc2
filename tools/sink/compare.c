// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "tools/sink/compare.h"
#include "tools/sink/flame.h"
#include "tools/sink/functions.h"

struct change {
	const struct label *label;
	u64 self[NR_SIDES];
	u64 total[NR_SIDES];
	double percent;
};

/* @by_label holds a struct change for each label; @largest is the greatest change of a node. */
struct changes {
	const struct comparison *comparison;
	struct labels *labels;
	GArray *by_label;
	double largest;
	struct tree trees[NR_SIDES];
	GArray *before_by_node;
};

/* In points of share; or, for an absolute comparison, in percent of the total before. */
static double percent_change(const struct comparison *comparison, const u64 *weights)
{
	const struct profile *before = comparison->profiles[BEFORE];
	const struct profile *after = comparison->absolute ? before : comparison->profiles[AFTER];

	return profile_percent(after, weights[AFTER]) - profile_percent(before, weights[BEFORE]);
}

static void weigh_side(struct changes *changes, int side)
{
	g_autoptr(GArray) functions = NULL;

	labels_forget_frames(changes->labels);
	functions = functions_weigh(changes->comparison->profiles[side], changes->labels, true);
	g_array_set_size(changes->by_label, labels_count(changes->labels));
	for (u32 id = 0; id < functions->len; id++) {
		const struct function_weight *weight =
			(struct function_weight *)functions->data + id;
		struct change *change = &g_array_index(changes->by_label, struct change, id);

		change->label = change->label ?: weight->label;
		change->self[side] = weight->self;
		change->total[side] = weight->total;
	}
}

static void changes_init(struct changes *changes, const struct comparison *comparison)
{
	*changes = (struct changes){
		.comparison = comparison,
		.trees = { { KEY_NAME }, { KEY_NAME } },
		.labels = labels_new(comparison->options->inlined, comparison->options->lines),
		.by_label = g_array_new(FALSE, TRUE, sizeof(struct change)),
		.before_by_node = g_array_new(FALSE, TRUE, sizeof(struct node *)),
	};
	weigh_side(changes, BEFORE);
	weigh_side(changes, AFTER);
	for (u32 id = 0; id < changes->by_label->len; id++) {
		struct change *change = &g_array_index(changes->by_label, struct change, id);

		change->percent = percent_change(comparison, change->self);
	}
}

static void changes_clear(struct changes *changes)
{
	labels_free(changes->labels);
	g_array_unref(changes->by_label);
	g_array_unref(changes->before_by_node);
	tree_clear(&changes->trees[BEFORE]);
	tree_clear(&changes->trees[AFTER]);
}

/* Milliseconds for time, which compare whatever the frequencies were. */
static double amount(const struct comparison *comparison, u64 weight)
{
	bool timed = comparison->profiles[BEFORE]->event->unit == WEIGHT_NANOSECONDS;

	return timed ? (double)weight / NSEC_PER_MSEC : weight;
}

static const char *amount_unit(const struct comparison *comparison)
{
	enum weight_unit unit = comparison->profiles[BEFORE]->event->unit;

	return unit == WEIGHT_NANOSECONDS ? "ms" : weight_unit_name(unit);
}

static char *describe_side(const struct comparison *comparison, int side)
{
	const struct totals *totals = &comparison->profiles[side]->totals;
	g_autofree char *quality = totals_describe(totals);

	return g_strdup_printf("%s %s: %.0f %s; %s", side == BEFORE ? "Before:" : "After: ",
			       comparison->names[side], amount(comparison, totals->weight),
			       amount_unit(comparison), quality);
}

static int by_growth(const void *a, const void *b)
{
	const struct change *left = a, *right = b;

	return (left->percent < right->percent) - (left->percent > right->percent);
}

void comparison_write_table(FILE *out, const struct comparison *comparison)
{
	const struct profile *const *profiles = comparison->profiles;
	struct changes changes;
	bool any = false;

	changes_init(&changes, comparison);
	g_array_sort(changes.by_label, by_growth);
	for (int side = 0; side < NR_SIDES; side++) {
		g_autofree char *line = describe_side(comparison, side);

		fprintf(out, "%s\n", line);
	}
	fprintf(out, "\nWhat each function takes itself, by change in %s\n\n",
		comparison->absolute ? "amount, as a share of all before" : "share");
	fprintf(out, "%8s %8s %8s %11s %11s %12s  function\n", "change", "before", "after",
		"before", "after", "with callees");
	for (u32 i = 0; i < changes.by_label->len; i++) {
		const struct change *change = &g_array_index(changes.by_label, struct change, i);

		if (!change->percent || fabs(change->percent) < comparison->options->min_percent)
			continue;
		fprintf(out, "%+7.2f%% %7.2f%% %7.2f%%", change->percent,
			profile_percent(profiles[BEFORE], change->self[BEFORE]),
			profile_percent(profiles[AFTER], change->self[AFTER]));
		for (int side = 0; side < NR_SIDES; side++)
			fprintf(out, " %8.0f %s", amount(comparison, change->self[side]),
				profiles[side]->event->unit == WEIGHT_NANOSECONDS ? "ms" : "  ");
		fprintf(out, " %+11.2f%%  %s\n", percent_change(comparison, change->total),
			change->label->text);
		any = true;
	}
	if (!any)
		fprintf(out, "No function changed by %g%% or more.\n",
			comparison->options->min_percent);
	changes_clear(&changes);
}

static void grow_tree(struct changes *changes, int side)
{
	labels_forget_frames(changes->labels);
	for_each_row(changes->comparison->profiles[side]) {
		struct path path = row_path(changes->labels, row);

		if (changes->comparison->options->callee_order)
			path_invert(path);
		tree_add(&changes->trees[side], (struct path){ path.labels + 1, path.length - 1 },
			 row->weight);
	}
}

static const struct node *node_before(const struct changes *changes, const struct node *after)
{
	return g_array_index(changes->before_by_node, struct node *, after->id);
}

/* A function's own weight is at the leaves, which an inverted tree has at its start. */
static double node_change(const struct changes *changes, const struct node *after)
{
	static const struct node absent;
	const struct node *before = node_before(changes, after) ?: &absent;
	bool inverted = changes->comparison->options->callee_order;
	u64 weights[NR_SIDES] = { inverted ? before->total : before->self,
				  inverted ? after->total : after->self };

	return after->depth ? percent_change(changes->comparison, weights) : 0;
}

static void pair_nodes(struct changes *changes)
{
	struct node *root = &changes->trees[AFTER].root;

	g_array_set_size(changes->before_by_node, changes->trees[AFTER].last_id + 1);
	g_array_index(changes->before_by_node, struct node *, 0) = &changes->trees[BEFORE].root;
	for (const struct node *node = root->child; node; node = tree_next(node, true)) {
		const struct node *parent = node_before(changes, node->parent);

		g_array_index(changes->before_by_node, struct node *, node->id) =
			parent ? tree_child(&changes->trees[BEFORE], parent, node->label) : NULL;
		changes->largest = MAX(changes->largest, fabs(node_change(changes, node)));
	}
}

static u32 describe(const void *context, const struct node *node, GString *text)
{
	const struct changes *changes = context;
	const struct comparison *comparison = changes->comparison;
	const struct node *before = node_before(changes, node);
	double change = node_change(changes, node);
	/* Under a point, even the largest change is more likely noise, and stays pale. */
	u32 pale = 0xee - 0x9e * sqrt(fabs(change) / MAX(changes->largest, 1));

	g_string_append_printf(text, " (%.0f to %.0f %s; itself %+.2f%%)",
			       amount(comparison, before ? before->total : 0),
			       amount(comparison, node->total), amount_unit(comparison), change);
	if (change > 0)
		return 0xee0000 | pale << 8 | pale;
	return pale << 16 | (pale + 0xee) / 2 << 8 | 0xee;
}

void comparison_write_svg(FILE *out, const struct comparison *comparison)
{
	g_autofree char *before = describe_side(comparison, BEFORE);
	g_autofree char *after = describe_side(comparison, AFTER);
	const char *const lines[] = {
		before, after,
		"Widths are from after. Red grew and blue shrank; swap the two to see what is gone.",
		NULL
	};
	struct changes changes;
	struct flame flame = { &changes.trees[AFTER], "Differential flame graph", lines,
			       comparison->options->callee_order, describe, &changes };

	changes_init(&changes, comparison);
	grow_tree(&changes, BEFORE);
	grow_tree(&changes, AFTER);
	tree_sort(&changes.trees[AFTER], ORDER_BY_NAME);
	pair_nodes(&changes);
	flame_write(out, &flame);
	changes_clear(&changes);
}
