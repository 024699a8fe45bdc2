// SPDX-License-Identifier: GPL-2.0
/* One page with no outside resources: the files in assets/, and the profile as JSON. */
#include "tools/sink/format.h"

#define EMBED(symbol, file) \
	__asm__(".pushsection .rodata\n" #symbol ":\n" \
		".incbin \"tools/sink/assets/" file "\"\n.byte 0\n.popsection")

EMBED(html_body, "page.html");
EMBED(html_style, "page.css");
EMBED(html_model, "model.js");
EMBED(html_graph, "graph.js");
EMBED(html_page, "page.js");

#define EMBEDDED	extern const char __attribute__((__visibility__("hidden")))

EMBEDDED html_body[], html_style[], html_model[], html_graph[], html_page[];

/* @text is printable. Nothing in it can end the element that holds the JSON. */
static void put_string(FILE *out, const char *before, const char *text)
{
	fprintf(out, "%s\"", before);
	for (; *text; text++) {
		if (strchr("\"\\<>&", *text))
			fprintf(out, "\\u%04x", *text);
		else
			fputc(*text, out);
	}
	fputc('"', out);
}

static void put_summary(const struct report *report)
{
	const struct profile *profile = report->profile;
	g_autofree char *title = profile_title(profile);
	g_autofree char *subtitle = profile_subtitle(profile);
	g_auto(GStrv) caveats = profile_caveats(profile);
	FILE *out = report->out;

	put_string(out, "\"title\":", title);
	put_string(out, ",\"subtitle\":", subtitle);
	put_string(out, ",\"unit\":", profile_count_unit(profile));
	fprintf(out, ",\"count\":%llu,\"weight\":%llu,\"lost\":%llu,\"sliceLength\":%llu",
		profile_count(profile, profile->totals.weight), profile->totals.weight,
		profile->totals.losses.lost, profile->slice_length);
	fprintf(out, ",\"inverted\":%s,\"caveats\":[",
		report->options->callee_order ? "true" : "false");
	for (char **caveat = caveats; *caveat; caveat++)
		put_string(out, caveat == caveats ? "" : ",", *caveat);
	fputc(']', out);
}

/* Fills in @tree, and @threads in the order of the numbers that the rows give them. */
static void put_rows(const struct report *report, struct tree *tree, GPtrArray *threads)
{
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	const char *comma = "";

	fputs(",\n\"rows\":[", report->out);
	for_each_row(report->profile) {
		struct path path = row_path(report->labels, row);

		if (!g_hash_table_contains(numbers, row->thread)) {
			g_hash_table_insert(numbers, (void *)row->thread,
					    GUINT_TO_POINTER(threads->len));
			g_ptr_array_add(threads, (void *)row->thread);
		}
		fprintf(report->out, "%s%u,%u,%u,%u,%llu,%llu", comma, tree_add(tree, path, 0)->id,
			GPOINTER_TO_UINT(g_hash_table_lookup(numbers, row->thread)), row->slice,
			row->stack->verdict, row->samples, row->weight);
		comma = ",";
	}
	fputc(']', report->out);
}

/* By id from 1 on: how far back the parent is, which is mostly 1, and the label. */
static void put_nodes(FILE *out, const struct tree *tree)
{
	const struct node **by_id = g_new0(const struct node *, tree->last_id + 1);

	for (const struct node *node = &tree->root; node; node = tree_next(node, true))
		by_id[node->id] = node;
	fputs(",\n\"nodes\":[", out);
	for (u32 id = 1; id <= tree->last_id; id++)
		fprintf(out, "%s%u,%u", id > 1 ? "," : "", id - by_id[id]->parent->id,
			by_id[id]->label->id);
	fputc(']', out);
	g_free(by_id);
}

static void put_labels(FILE *out, const struct labels *labels)
{
	fputs(",\n\"labels\":[", out);
	for (u32 id = 0; id < labels_count(labels); id++) {
		const struct label *label = labels_get(labels, id);

		put_string(out, id ? ",[" : "[", label->text);
		put_string(out, ",", label->file);
		fprintf(out, ",%d,%d]", label->kind, label->guessed);
	}
	fputc(']', out);
}

static void put_threads(FILE *out, const GPtrArray *threads)
{
	fputs(",\n\"threads\":[", out);
	for (u32 i = 0; i < threads->len; i++) {
		const struct thread *thread = threads->pdata[i];
		g_autofree char *comm = function_text(thread->comm);

		put_string(out, i ? ",[" : "[", comm);
		fprintf(out, ",%u,%u]", thread->pid, thread->tid);
	}
	fputc(']', out);
}

bool write_html(const struct report *report, GError **error)
{
	g_autoptr(GPtrArray) threads = g_ptr_array_new();
	struct tree tree = {};
	FILE *out = report->out;

	fprintf(out, "%s<style>\n%s</style>\n", html_body, html_style);
	fputs("<script id=\"data\" type=\"application/json\">{", out);
	put_summary(report);
	put_rows(report, &tree, threads);
	put_nodes(out, &tree);
	put_labels(out, report->labels);
	put_threads(out, threads);
	fputs("}</script>\n", out);
	fprintf(out, "<script type=\"module\">\n%s%s%s</script>\n</body>\n</html>\n", html_model,
		html_graph, html_page);
	tree_clear(&tree);
	return true;
}
