// SPDX-License-Identifier: GPL-2.0
#include "tools/sink/format.h"
#include "tools/sink/functions.h"

/* Without --lines. */
#define HOTTEST_LINES	10

static bool is_shown(const struct report *report, u64 weight)
{
	return weight && profile_percent(report->profile, weight) >= report->options->min_percent;
}

static void write_summary(const struct report *report)
{
	const struct profile *profile = report->profile;
	g_autofree char *title = profile_title(profile);
	g_autofree char *subtitle = profile_subtitle(profile);
	g_autofree char *totals = totals_summarize(&profile->totals, profile->event);
	g_auto(GStrv) caveats = profile_caveats(profile);

	fprintf(report->out, "%s\n%s\n%s\n", title, subtitle, totals);
	for (char **caveat = caveats; *caveat; caveat++)
		fprintf(report->out, "Note: %s\n", *caveat);
	if (profile->totals.verdicts[VERDICT_GUESSED])
		fputs("Note: A frame marked '?' is a guess: it may be false, or follow a gap.\n",
		      report->out);
}

/* Sorts @functions, and lists @most at most. Returns the weight of those. */
static u64 write_table(const struct report *report, GArray *functions, u32 most)
{
	/* So many are listed however flat the profile is. */
	const u32 at_least = 10;
	const struct profile *profile = report->profile;
	const struct function_weight *all = (void *)functions->data;
	u64 listed = 0;

	functions_sort(functions, false);
	fprintf(report->out, "\n%8s %8s %12s  function\n", "self", "total",
		profile_amount_heading(profile));
	for (u32 i = 0; i < MIN(functions->len, most) && all[i].self; i++) {
		g_autofree char *title = function_title(&all[i]);
		const struct label *label = all[i].label;

		if (i >= at_least && !is_shown(report, all[i].self))
			break;
		fprintf(report->out, "%7.2f%% %7.2f%% %12s  %s",
			profile_percent(profile, all[i].self),
			profile_percent(profile, all[i].total),
			profile_amount(profile, all[i].self, false).text, title);
		if (*label->file && !languages[label->language].shows_file)
			fprintf(report->out, "  (%s)", label_file_name(label));
		fputc('\n', report->out);
		listed += all[i].self;
	}
	return listed;
}

static void write_rest(const struct report *report, u64 weight, const char *what)
{
	if (weight)
		fprintf(report->out, "%7.2f%% %8s %12s  (%s)\n",
			profile_percent(report->profile, weight), "",
			profile_amount(report->profile, weight, false).text, what);
}

static void write_others(const struct report *report, u64 weight)
{
	g_autofree char *what = g_strdup_printf("others, each under %g%%",
						report->options->min_percent);

	write_rest(report, weight, what);
}

/* An interpreter's own functions are the leaves of most stacks, and say little of the program. */
static void write_languages(const struct report *report)
{
	g_autoptr(GArray) functions = functions_weigh_languages(report->profile, report->labels);
	const struct function_weight *all = (void *)functions->data;
	g_autoptr(GString) names = g_string_new(NULL);
	u64 weights[NR_LANGUAGES] = {}, total = 0;

	for (u32 i = 0; i < functions->len; i++)
		weights[all[i].label ? all[i].label->language : LANGUAGE_NONE] += all[i].self;
	for (size_t i = 0; i < NR_LANGUAGES; i++) {
		if (weights[i])
			g_string_append_printf(names, "%s%s", total ? " and " : "",
					       languages[i].name);
		total += weights[i];
	}
	if (!total)
		return;
	fprintf(report->out, "\nHottest %s functions, each with the native code that it calls\n",
		names->str);
	write_others(report, total - write_table(report, functions, G_MAXUINT32));
	write_rest(report, report->profile->totals.weight - total, "outside any of them");
}

static void write_functions(const struct report *report)
{
	g_autoptr(GArray) functions = functions_weigh(report->profile, report->labels, false);
	const struct event *event = report->profile->event;

	if (report->options->view == VIEW_MIXED)
		write_languages(report);
	fprintf(report->out, "\nHottest functions%s\n",
		event_has_waits(event) ? ", each with the waits that it asked for" :
		event_blames_callers(event) ? ", each with what it asked of the system" : "");
	write_others(report, report->profile->totals.weight -
			     write_table(report, functions, G_MAXUINT32));
}

/* Returns false, and writes nothing, if no sample has a line. */
static bool write_lines(const struct report *report, u32 most)
{
	struct labels *labels = labels_new(true, true);
	g_autoptr(GArray) lines = functions_weigh_lines(report->profile, labels);
	u64 total = 0;

	for (u32 i = 0; i < lines->len; i++)
		total += g_array_index(lines, struct function_weight, i).self;
	if (total) {
		fputs("\nHottest lines, each with the code without lines that it calls\n",
		      report->out);
		write_rest(report, total - write_table(report, lines, most), "other lines");
		write_rest(report, report->profile->totals.weight - total, "no line is known");
	}
	labels_free(labels);
	return total;
}

static bool has_shown(const struct report *report, const struct node *node)
{
	return node && is_shown(report, node->total);
}

/*
 * Stacks can be hundreds deep, so only a fork is indented: a line that starts no
 * branch carries on from the one above it.
 */
static void write_node(const struct report *report, const struct node *node, GString *margin)
{
	bool forks = node->depth > 1 && has_shown(report, node->parent->child->sibling);
	bool last = !has_shown(report, node->sibling);
	g_autofree char *text = label_with_guesses(node->label, node->guessed, node->total);

	fprintf(report->out, "%s%7.2f%% ", node->depth == 1 ? "\n" : "",
		profile_percent(report->profile, node->total));
	if (node->self)
		fprintf(report->out, "%7.2f%%", profile_percent(report->profile, node->self));
	else
		fprintf(report->out, "%8s", "");
	fprintf(report->out, "  %s%s%s\n", margin->str, !forks ? "" : last ? "`- " : "|- ", text);
	if (forks)
		g_string_append(margin, last ? "   " : "|  ");
}

static void write_tree(const struct report *report)
{
	g_autoptr(GArray) widths = g_array_new(FALSE, TRUE, sizeof(size_t));
	g_autoptr(GString) margin = g_string_new(NULL);
	bool callee = report->options->callee_order;
	struct tree tree = {};
	bool shown;

	report_tree(report, &tree);
	tree_sort(&tree, ORDER_BY_WEIGHT);
	fprintf(report->out, "\nCall tree, %s", callee ? "callees first" : "callers first");
	if (report->options->min_percent)
		fprintf(report->out, ", down to %g%%", report->options->min_percent);
	fprintf(report->out, "\n\n%8s %8s  each line %s the one above it, or its fork", "total",
		callee ? "at root" : "self", callee ? "calls" : "is called by");
	for (const struct node *node = tree.root.child; node; node = tree_next(node, shown)) {
		shown = is_shown(report, node->total);
		if (!shown)
			continue;
		g_array_set_size(widths, node->depth + 1);
		g_string_truncate(margin, g_array_index(widths, size_t, node->depth - 1));
		write_node(report, node, margin);
		g_array_index(widths, size_t, node->depth) = margin->len;
	}
	if (!has_shown(report, tree.root.child))
		fputc('\n', report->out);
	tree_clear(&tree);
}

bool write_text(const struct report *report, GError **error)
{
	write_summary(report);
	if (!report->profile->totals.samples)
		return true;
	write_groups(report);
	if (!report->options->lines) {
		write_functions(report);
		write_lines(report, HOTTEST_LINES);
	} else if (!write_lines(report, G_MAXUINT32)) {
		fputs("Note: No sample has a line. Build with -g, or install debug packages.\n",
		      report->out);
		write_functions(report);
	}
	write_cuts(report);
	if (report->options->function)
		write_callers(report);
	write_tree(report);
	return true;
}
