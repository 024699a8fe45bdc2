// SPDX-License-Identifier: GPL-2.0
/* The hottest lines of a function, and then its source with the share of each line. */
#include "tools/base/text.h"
#include "tools/sink/annotation.h"
#include "tools/sink/sources.h"

#define HOTTEST_LINES	5
/* Lines around each that has samples; and the most that are shown only to close a gap. */
#define CONTEXT		3
#define LARGEST_GAP	12

static const struct line_tally *line_at(const struct annotation *annotation, guint index)
{
	return annotation->lines->pdata[index];
}

static int hottest_first(const void *a, const void *b)
{
	const struct line_tally *left = *(struct line_tally **)a, *right = *(struct line_tally **)b;

	return (left->innermost < right->innermost) - (left->innermost > right->innermost);
}

/* The function's own file comes before those of what is inlined. */
static int by_place(const void *a, const void *b, void *own_file)
{
	const struct source_frame *left = &(*(struct line_tally **)a)->source;
	const struct source_frame *right = &(*(struct line_tally **)b)->source;

	return !strcmp(right->file, own_file) - !strcmp(left->file, own_file) ?:
	       strcmp(left->file, right->file) ?:
	       (left->line > right->line) - (left->line < right->line);
}

static void print_hottest(const struct annotation *annotation, struct sources *sources)
{
	g_ptr_array_sort(annotation->lines, hottest_first);
	fprintf(annotation->out, "\nHottest lines\n\n%8s %8s\n", "self", "total");
	for (guint i = 0; i < MIN(annotation->lines->len, HOTTEST_LINES); i++) {
		const struct line_tally *line = line_at(annotation, i);
		const struct source_file *file = sources_get(sources, annotation->binary,
							     &line->source);
		g_autofree char *warning = source_file_warning(file);
		g_autofree char *text = warning ? NULL : source_file_line(file, line->source.line);
		g_autofree char *name = g_path_get_basename(file->name);

		if (!line->innermost)
			break;
		print_tally(annotation, &line->tally);
		fputc(' ', annotation->out);
		text_put(annotation->out, name, "");
		fprintf(annotation->out, ":%u%s%s\n", line->source.line, text ? "  " : "",
			text ? g_strchug(text) : "");
	}
}

static void print_line(const struct annotation *annotation, const struct source_file *file,
		       u32 number, const struct tally *tally)
{
	g_autofree char *text = source_file_line(file, number);

	if (!text && !tally)
		return;
	print_tally(annotation, tally);
	fprintf(annotation->out, "%6u%s%s\n", number, text && *text ? "  " : "", text ?: "");
}

/* Prints the lines between @last, which may be 0, and @next, or as many as are of interest. */
static void print_between(const struct annotation *annotation, const struct source_file *file,
			  u32 last, const struct source_frame *next)
{
	const u32 start = next->start_line <= next->line ? next->start_line : 0;
	const bool all = annotation->options->all;
	u32 printed = last;

	for (u32 number = last + 1; file->lines && number < next->line; number++) {
		const bool in_function = start ? number >= start : last;

		if (!(last && number - last <= CONTEXT) && next->line - number > CONTEXT &&
		    number != start &&
		    !(in_function && (all || next->line - MAX(last, start) <= LARGEST_GAP)))
			continue;
		if (printed && number > printed + 1)
			fprintf(annotation->out, "%24s\n", "...");
		print_line(annotation, file, number, NULL);
		printed = number;
	}
}

/* Returns the index of the first line that is in another file. */
static guint print_file(const struct annotation *annotation, struct sources *sources, guint index)
{
	const struct source_file *file = sources_get(sources, annotation->binary,
						     &line_at(annotation, index)->source);
	g_autofree char *warning = source_file_warning(file);
	u32 last = 0;

	fputs("\nSource ", annotation->out);
	text_put(annotation->out, file->lines ? file->path : file->name, "");
	if (warning)
		fprintf(annotation->out, "\nWarning: %s", warning);
	fprintf(annotation->out, "\n\n%8s %8s %6s\n", "self", "total", "line");
	for (; index < annotation->lines->len; index++) {
		const struct line_tally *line = line_at(annotation, index);

		if (strcmp(line->source.file, file->name) != 0)
			break;
		print_between(annotation, file, last, &line->source);
		print_line(annotation, file, line->source.line, &line->tally);
		last = line->source.line;
	}
	for (u32 i = 1; i <= CONTEXT; i++)
		print_line(annotation, file, last + i, NULL);
	return index;
}

void print_sources(const struct annotation *annotation)
{
	struct sources *sources;

	if (!annotation->lines->len) {
		fprintf(annotation->out, "\nIt has no source lines.%s\n",
			annotation->binary->kind == BINARY_JIT ? "" :
			" Build it with -g, or install its debug package.");
		return;
	}
	/* Each line is evidence, so all are looked at before any is shown. */
	sources = sources_new(&annotation->options->output, annotation->profile->metadata);
	for (guint i = 0; i < annotation->lines->len; i++)
		sources_get(sources, annotation->binary, &line_at(annotation, i)->source);
	print_hottest(annotation, sources);
	g_ptr_array_sort_with_data(annotation->lines, by_place, (char *)annotation->function->file);
	for (guint i = 0; i < annotation->lines->len;)
		i = print_file(annotation, sources, i);
	sources_free(sources);
}
