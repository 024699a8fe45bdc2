// SPDX-License-Identifier: GPL-2.0
#include "tools/base/text.h"
#include "tools/sink/flame.h"

#define WIDTH		1200
#define MARGIN		10
#define ROW_HEIGHT	17
#define COLUMN_WIDTH	6.7
#define NARROWEST	0.1

static const char style[] =
	"text { font: 11px monospace; fill: #1c1c1c }\n"
	"g text { pointer-events: none }\n"
	"g:hover rect { stroke: #000 }\n"
	".title { font: bold 16px sans-serif }\n"
	".about { font: 12px sans-serif; fill: #555 }\n"
	".guess rect { fill-opacity: 0.45; stroke: #444; stroke-dasharray: 2 2 }\n"
	".guess text { font-style: italic }\n"
	".cut rect { fill: #7a1020 }\n"
	".cut text { fill: #fff }\n";

static void put_xml(FILE *out, const char *text, ssize_t length)
{
	g_autofree char *escaped = g_markup_escape_text(text, length);

	fputs(escaped, out);
}

static void put_clipped(FILE *out, const char *text, int columns)
{
	bool fits = !text[text_fit(text, columns)];

	put_xml(out, text, text_fit(text, fits ? columns : columns - 2));
	fputs(fits ? "" : "..", out);
}

static double width_of(const struct flame *flame, u64 weight)
{
	return weight ? (WIDTH - 2.0 * MARGIN) * weight / flame->tree->root.total : 0;
}

static bool is_drawn(const struct flame *flame, const struct node *node)
{
	return !node->depth || width_of(flame, node->total) >= NARROWEST;
}

static void write_box(FILE *out, const struct flame *flame, const struct node *node, double x,
		      u32 y)
{
	const struct label *label = node->label;
	g_autofree char *name = label ? label_with_guesses(label, node->guessed, node->total) :
				g_strdup(flame->inverted ? "all, callees first" : "all");
	g_autoptr(GString) tip = g_string_new(name);
	u32 colour = flame->describe(flame->context, node, tip);
	double width = width_of(flame, node->total);
	int columns = (width - 4) / COLUMN_WIDTH;

	fputs(node->guessed ? "<g class=\"guess\">" :
	      label && label->kind == LABEL_CUT ? "<g class=\"cut\">" : "<g>", out);
	fputs("<title>", out);
	put_xml(out, tip->str, tip->len);
	fprintf(out, "</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" ", x, y,
		width > 2 ? width - 0.5 : width, ROW_HEIGHT - 1);
	fprintf(out, "rx=\"2\" fill=\"#%06x\"/>", colour);
	if (columns >= 3) {
		fprintf(out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + ROW_HEIGHT - 5);
		put_clipped(out, name, columns);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

static void write_line(FILE *out, const char *class, u32 y, const char *text, int columns)
{
	fprintf(out, "<text class=\"%s\" x=\"%d\" y=\"%u\">", class, MARGIN, y);
	put_clipped(out, text, columns);
	fputs("</text>\n", out);
}

void flame_write(FILE *out, const struct flame *flame)
{
	g_autoptr(GArray) starts = g_array_new(FALSE, TRUE, sizeof(u64));
	u32 top = (g_strv_length((char **)flame->lines) + 2) * ROW_HEIGHT + MARGIN;
	const struct node *root = &flame->tree->root;
	u32 depth = 0, height;

	for (const struct node *node = root; node; node = tree_next(node, is_drawn(flame, node)))
		if (is_drawn(flame, node))
			depth = MAX(depth, node->depth);
	height = top + (depth + 1) * ROW_HEIGHT + MARGIN;

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	fprintf(out, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" ", WIDTH,
		height);
	fprintf(out, "viewBox=\"0 0 %d %u\">\n", WIDTH, height);
	/* Without a title of its own, a browser searches for one again at each box. */
	fputs("<title>", out);
	put_xml(out, flame->title, -1);
	fprintf(out, "</title>\n<style>\n%s</style>\n", style);
	fputs("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", out);
	write_line(out, "title", MARGIN + ROW_HEIGHT, flame->title, 120);
	for (u32 i = 0; flame->lines[i]; i++)
		write_line(out, "about", MARGIN + (i + 2) * ROW_HEIGHT, flame->lines[i], 180);

	/* For each depth, the weight to the left of the next box. */
	for (const struct node *node = root; node; node = tree_next(node, is_drawn(flame, node))) {
		u64 *start;

		g_array_set_size(starts, node->depth + 2);
		start = &g_array_index(starts, u64, node->depth);
		if (is_drawn(flame, node))
			write_box(out, flame, node, MARGIN + width_of(flame, *start),
				  top + node->depth * ROW_HEIGHT);
		start[1] = *start;
		*start += node->total;
	}
	fputs("</svg>\n", out);
}
