// SPDX-License-Identifier: GPL-2.0
/* One page with no outside resources: the files in assets/, and the profile as JSON. */
#include <zlib.h>

#include "tools/base/text.h"
#include "tools/sink/format.h"
#include "tools/sink/groups.h"
#include "tools/sink/html.h"

/* The page has only the lines of a source that are this near to a sampled one, within a total. */
#define SOURCE_CONTEXT		8
#define MAX_SOURCE_BYTES	(8U << 20)

#define ASSET(file)	".incbin \"tools/sink/assets/" file "\"\n"
#define EMBED(symbol, assets) \
	__asm__(".pushsection .rodata\n" #symbol ":\n" assets ".byte 0\n.popsection")

EMBED(html_body, ASSET("page.html"));
EMBED(html_style, ASSET("page.css"));
EMBED(html_model, ASSET("model.js") ASSET("sums.js"));
EMBED(html_views, ASSET("graph.js") ASSET("views.js") ASSET("page.js"));

#define EMBEDDED	extern const char __attribute__((__visibility__("hidden")))

EMBEDDED html_body[], html_style[], html_model[], html_views[];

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

/* Frees @text. */
static void put_new(FILE *out, const char *before, char *text)
{
	put_string(out, before, text ?: "");
	g_free(text);
}

static void put_series(FILE *out, const struct page *page, u32 series)
{
	const struct profile *profile = page->profiles[series];
	const enum weight_unit unit = profile->event->unit;
	g_auto(GStrv) caveats = profile_caveats(profile);

	put_new(out, series ? ",{\"event\":" : "{\"event\":", text_printable(profile->event->name));
	put_new(out, ",\"subtitle\":",
		page->sides ? g_strdup(page->sides[series]) : profile_subtitle(profile));
	put_string(out, ",\"unit\":", profile_amount_heading(profile));
	put_string(out, ",\"weightUnit\":", weight_unit_name(unit));
	fprintf(out, ",\"wall\":%d,\"blames\":%d", profile->event->wall,
		event_blames_callers(profile->event));
	fprintf(out, ",\"count\":%llu,\"weight\":%llu,\"lost\":%llu,\"caveats\":[",
		profile_count(profile, profile->totals.weight), profile->totals.weight,
		profile->totals.losses.lost);
	for (char **caveat = caveats; *caveat; caveat++)
		put_string(out, caveat == caveats ? "" : ",", *caveat);
	fputs("]}", out);
}

static void put_summary(FILE *out, const struct page *page, const struct packed_page *packed)
{
	const struct output_options *options = page->options;

	put_new(out, "\"title\":", profile_title(page->profiles[page->nr_profiles - 1]));
	put_string(out, ",\"frames\":", view_names[options->view]);
	fprintf(out, ",\"inverted\":%d,\"inlined\":%d,\"lines\":%d,\"compares\":%d,\"absolute\":%d",
		options->callee_order, options->inlined, options->lines, !!page->sides,
		page->absolute);
	fprintf(out, ",\"sliceLength\":%llu,\n\"series\":[", packed->slice_length);
	for (u32 series = 0; series < page->nr_profiles; series++)
		put_series(out, page, series);
	fputc(']', out);
}

static void put_labels(FILE *out, const struct labels *labels)
{
	fputs(",\n\"labels\":[", out);
	for (u32 id = 0; id < labels_count(labels); id++) {
		const struct label *label = labels_get(labels, id);

		put_string(out, id ? ",[" : "[", label->text);
		put_string(out, ",", label->file);
		fprintf(out, ",%d,%d]", label->kind, label->blame);
	}
	fputc(']', out);
}

/* @numbers has 1 + the place of each of @groups. */
struct thread_writer {
	FILE *out;
	GPtrArray *groups;
	GHashTable *numbers;
};

static void put_group(void *context, const char *key, const char *value)
{
	g_autofree char *raw = g_strdup_printf("%s=%s", key, value);
	g_autofree char *text = text_printable(raw);
	struct thread_writer *writer = context;
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->numbers, text));

	if (!number) {
		number = writer->groups->len + 1;
		g_hash_table_insert(writer->numbers, text, GUINT_TO_POINTER(number));
		g_ptr_array_add(writer->groups, g_steal_pointer(&text));
	}
	fprintf(writer->out, ",%u", number - 1);
}

/* After its name and ids, each has the numbers of the groups that it is in. */
static void put_threads(FILE *out, const GPtrArray *threads)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
	struct thread_writer writer = { out, groups, numbers };

	fputs(",\n\"threads\":[", out);
	for (u32 i = 0; i < threads->len; i++) {
		const struct thread *thread = threads->pdata[i];

		put_new(out, i ? ",[" : "[", function_text(thread->comm));
		fprintf(out, ",%u,%u", thread->pid, thread->tid);
		for (const char *const *key = cgroup_keys; *key; key++)
			if (cgroup_value(thread, *key))
				put_group(&writer, *key, cgroup_value(thread, *key));
		tags_foreach(&(struct metadata){}, thread, put_group, &writer);
		fputc(']', out);
	}
	fputs("],\n\"groups\":[", out);
	for (u32 i = 0; i < groups->len; i++)
		put_string(out, i ? "," : "", groups->pdata[i]);
	fputc(']', out);
}

static int ascending(const void *a, const void *b)
{
	return (*(const u32 *)a > *(const u32 *)b) - (*(const u32 *)a < *(const u32 *)b);
}

/* Returns how many bytes of source it wrote. */
static size_t put_excerpts(FILE *out, const struct page_file *file)
{
	size_t bytes = 0;
	u32 next = 1;

	g_array_sort(file->lines, ascending);
	for (guint i = 0; i < file->lines->len; i++) {
		const u32 line = g_array_index(file->lines, u32, i);

		for (next = MAX(next, line - MIN(line, SOURCE_CONTEXT));
		     next <= MIN((u64)line + SOURCE_CONTEXT, file->source->nr_lines); next++) {
			g_autofree char *text = source_file_line(file->source, next);

			fprintf(out, "%s\"%u\"", bytes ? "," : "", next);
			put_string(out, ":", text);
			bytes += strlen(text) + 1;
		}
	}
	return bytes;
}

static void put_files(FILE *out, const GArray *files)
{
	size_t bytes = 0;

	fputs(",\n\"files\":[", out);
	for (guint i = 0; i < files->len; i++) {
		const struct page_file *file = &g_array_index(files, struct page_file, i);
		const bool is_left_out = !file->source || bytes > MAX_SOURCE_BYTES;

		put_new(out, i ? ",{\"name\":" : "{\"name\":", text_printable(file->name));
		put_new(out, ",\"warning\":",
			is_left_out ? g_strdup("The page does not hold this file.") :
				      source_file_warning(file->source));
		fputs(",\"text\":{", out);
		if (!is_left_out && file->source->lines)
			bytes += put_excerpts(out, file);
		fputs("}}", out);
	}
	fputc(']', out);
}

static void put_samples(FILE *out, const GByteArray *bytes)
{
	uLongf size = compressBound(bytes->len);
	u8 *deflated = g_malloc(size);
	g_autofree char *text = NULL;

	if (compress(deflated, &size, bytes->data, bytes->len) != Z_OK)
		g_error("out of memory");
	text = g_base64_encode(deflated, size);
	g_free(deflated);
	fprintf(out, ",\n\"samples\":\"%s\"", text);
}

void page_write(FILE *out, const struct page *page)
{
	struct packed_page packed;

	page_pack(&packed, page);
	fprintf(out, "%s<style>\n%s</style>\n", html_body, html_style);
	fputs("<script id=\"data\" type=\"application/json\">{", out);
	put_summary(out, page, &packed);
	put_labels(out, packed.labels);
	put_threads(out, packed.threads);
	put_files(out, packed.files);
	put_samples(out, packed.bytes);
	fprintf(out, "}</script>\n<script type=\"module\">\n%s%s</script>\n</body>\n</html>\n",
		html_model, html_views);
	packed_page_clear(&packed);
}

bool write_html(const struct report *report, GError **error)
{
	struct page page = { .nr_profiles = MAX(report->profile->metadata->nr_events, 1),
			     .options = report->options };

	for (u32 i = 0; i < page.nr_profiles; i++)
		page.profiles[i] = &report->profile[i];
	page_write(report->out, &page);
	return true;
}
