// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "tools/sink/compare.h"
#include "tools/sink/flame.h"
#include "tools/sink/functions.h"
#include "tools/sink/html.h"

#define LISTED_CHANGES	8
/* Amounts that differ by less than this factor count as the same. */
#define NOISE		1.1

struct change {
	const struct label *label;
	u64 self[NR_SIDES];
	u64 total[NR_SIDES];
	u64 guessed;
	double percent;
};

/* @by_label has a struct change for each label, and @by_node the weights of each node, by side. */
struct changes {
	const struct comparison *comparison;
	struct labels *labels;
	GArray *by_label;
	struct tree tree;
	GArray *by_node;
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
		change->guessed += weight->guessed;
	}
}

static void changes_init(struct changes *changes, const struct comparison *comparison)
{
	*changes = (struct changes){
		.comparison = comparison,
		.tree = { KEY_NAME },
		.labels = labels_new(comparison->options->inlined, comparison->options->lines),
		.by_label = g_array_new(FALSE, TRUE, sizeof(struct change)),
		.by_node = g_array_new(FALSE, TRUE, NR_SIDES * sizeof(u64)),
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
	g_array_unref(changes->by_node);
	tree_clear(&changes->tree);
}

/* CPU time is in milliseconds, which compare whatever the frequencies were. */
static bool is_cpu_time(const struct event *event)
{
	return event->unit == WEIGHT_NANOSECONDS && !event_has_waits(event);
}

/* As amount_of(). */
static struct amount describe_amount(const struct comparison *comparison, u64 weight, bool noun)
{
	const struct event *event = comparison->profiles[BEFORE]->event;
	struct amount amount;

	if (!is_cpu_time(event))
		return amount_of(event->unit, weight, noun);
	g_snprintf(amount.text, sizeof(amount.text), "%.0f ms", (double)weight / NSEC_PER_MSEC);
	return amount;
}

/* Such as "10 to 60 ms". */
static char *describe_both(const struct comparison *comparison, const u64 *weights)
{
	const struct amount after = describe_amount(comparison, weights[AFTER], true);
	struct amount before = describe_amount(comparison, weights[BEFORE], false);
	char *unit = strchr(before.text, ' ');

	if (unit && g_str_has_suffix(after.text, unit))
		*unit = '\0';
	return g_strdup_printf("%s to %s", before.text, after.text);
}

static char *describe_side(const struct comparison *comparison, int side)
{
	const struct totals *totals = &comparison->profiles[side]->totals;
	g_autofree char *quality = totals_describe(totals);

	return g_strdup_printf("%s %s: %s; %s", side == BEFORE ? "Before:" : "After: ",
			       comparison->names[side],
			       describe_amount(comparison, totals->weight, true).text, quality);
}

static char *change_title(const struct change *change)
{
	return label_with_guesses(change->label, change->guessed,
				  change->total[BEFORE] + change->total[AFTER]);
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
		g_autofree char *title = NULL;

		if (!change->percent || fabs(change->percent) < comparison->options->min_percent)
			continue;
		title = change_title(change);
		fprintf(out, "%+7.2f%% %7.2f%% %7.2f%%", change->percent,
			profile_percent(profiles[BEFORE], change->self[BEFORE]),
			profile_percent(profiles[AFTER], change->self[AFTER]));
		for (int side = 0; side < NR_SIDES; side++)
			fprintf(out, " %11s",
				describe_amount(comparison, change->self[side], false).text);
		fprintf(out, " %+11.2f%%  %s\n", percent_change(comparison, change->total), title);
		any = true;
	}
	if (!any)
		fprintf(out, "No function changed by %g%% or more.\n",
			comparison->options->min_percent);
	changes_clear(&changes);
}

static u64 *weights_of(const struct changes *changes, const struct node *node)
{
	return (u64 *)changes->by_node->data + (size_t)node->id * NR_SIDES;
}

/* A box is as wide as its two sides together, so that what is gone has one too. */
static void grow_tree(struct changes *changes, int side)
{
	const struct comparison *comparison = changes->comparison;
	const double whole = comparison->profiles[side]->totals.weight;
	const double scale = comparison->absolute ? 1 : (double)(1ULL << 60) / whole;

	labels_forget_frames(changes->labels);
	for_each_row(comparison->profiles[side]) {
		struct path path = row_path(changes->labels, row);
		const struct node *node;

		if (comparison->options->callee_order)
			path_invert(path);
		node = tree_add(&changes->tree, (struct path){ path.labels + 1, path.length - 1 },
				row->weight * scale);
		g_array_set_size(changes->by_node, changes->tree.last_id + 1);
		for (; node; node = node->parent)
			weights_of(changes, node)[side] += row->weight;
	}
}

/* Twice or half as much is the full colour. assets/graph.js does the same. */
static u32 colour_of(const struct comparison *comparison, const u64 *weights)
{
	const double growth = log2(weights[AFTER]) - log2(weights[BEFORE]);
	const double change = comparison->absolute ? growth :
			      growth - log2(comparison->profiles[AFTER]->totals.weight) +
			      log2(comparison->profiles[BEFORE]->totals.weight);
	const bool opposed = change * growth < 0 && fabs(growth) > log2(NOISE);
	const u32 full = change > 0 ? (opposed ? 0xb080e0 : 0xee5050) : opposed ? 0xe8c030 :
			 0x509fee;
	const double strength = fmin(fabs(change), 1);
	u32 colour = 0;

	for (int shift = 0; shift < 24; shift += 8)
		colour |= (u32)lround(0xee + ((int)(full >> shift & 0xff) - 0xee) * strength) <<
			  shift;
	return colour;
}

static u32 describe(const void *context, const struct node *node, GString *text)
{
	const struct changes *changes = context;
	const struct comparison *comparison = changes->comparison;
	const u64 *weights = weights_of(changes, node);
	g_autofree char *both = describe_both(comparison, weights);

	g_string_append_printf(text, " (%s; %+.2f%%)", both, percent_change(comparison, weights));
	return colour_of(comparison, weights);
}

static int by_size(const void *a, const void *b)
{
	const double left = fabs(((const struct change *)a)->percent);
	const double right = fabs(((const struct change *)b)->percent);

	return (left < right) - (left > right);
}

static void list_largest(struct changes *changes, GPtrArray *lines)
{
	const struct comparison *comparison = changes->comparison;

	g_array_sort(changes->by_label, by_size);
	for (guint i = 0; i < MIN(changes->by_label->len, LISTED_CHANGES); i++) {
		const struct change *change = &g_array_index(changes->by_label, struct change, i);
		g_autofree char *title = change->percent ? change_title(change) : NULL;
		g_autofree char *both = describe_both(comparison, change->self);

		if (!title)
			break;
		if (!i)
			g_ptr_array_add(lines, g_strdup("Largest changes, without callees:"));
		g_ptr_array_add(lines,
				g_strdup_printf("%+.2f%% (%s) %s", change->percent, both, title));
	}
}

void comparison_write_svg(FILE *out, const struct comparison *comparison)
{
	const char *opposed = "Yellow: a larger amount, but a smaller share. Purple: the reverse.";
	g_autoptr(GPtrArray) lines = g_ptr_array_new_null_terminated(0, g_free, TRUE);
	struct changes changes;
	struct flame flame = { &changes.tree, "Differential flame graph", NULL,
			       comparison->options->callee_order, describe, &changes };

	changes_init(&changes, comparison);
	for (int side = 0; side < NR_SIDES; side++) {
		g_ptr_array_add(lines, describe_side(comparison, side));
		grow_tree(&changes, side);
	}
	g_ptr_array_add(lines, g_strdup("Widths are both sides together. Red grew; blue shrank."));
	if (!comparison->absolute)
		g_ptr_array_add(lines, g_strdup(opposed));
	list_largest(&changes, lines);
	tree_sort(&changes.tree, ORDER_BY_NAME);
	flame.lines = (const char **)lines->pdata;
	flame_write(out, &flame);
	changes_clear(&changes);
}

void comparison_write_html(FILE *out, const struct comparison *comparison)
{
	g_autofree char *before = describe_side(comparison, BEFORE);
	g_autofree char *after = describe_side(comparison, AFTER);
	char *const sides[] = { before, after };
	const struct page page = { { comparison->profiles[BEFORE], comparison->profiles[AFTER] },
				   NR_SIDES, comparison->options, sides, comparison->absolute };

	page_write(out, &page);
}
