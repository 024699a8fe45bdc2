// SPDX-License-Identifier: GPL-2.0
/* What stackprof-save writes. All but the last two functions run in a child process. */
#include "tools/base/error.h"
#include "tools/input/decoded.h"
#include "tools/input/kinds.h"
#include "tools/input/pages.h"

#define MAGIC		"stackprof-stream "
#define FIRST_LINE	MAGIC "1\n"
#define MAX_LINE	128
#define MIN_PAGE_BYTES	1024

/* @data is cut short if the file is. */
struct section {
	char name[MAX_LINE];
	char *data;
	size_t size;
};

struct stream {
	struct decoded_writer *writer;
	struct tep_handle *tep;
	GArray *pages;
	bool ended;
};

/* Takes a "NAME SIZE" line, and that many bytes, from the front of @rest. */
static bool next_section(struct section *rest, struct section *section)
{
	const char *newline = memchr(rest->data, '\n', MIN(rest->size, MAX_LINE));
	const size_t line = newline ? newline + 1 - rest->data : 0;
	char *space;
	guint64 size;

	if (!newline)
		return false;
	memcpy(section->name, rest->data, line);
	section->name[line - 1] = '\0';
	space = strchr(section->name, ' ');
	if (!space || !g_ascii_string_to_unsigned(space + 1, 10, 0, G_MAXUINT64, &size, NULL))
		return false;

	*space = '\0';
	section->data = rest->data + line;
	section->size = MIN(size, rest->size - line);
	rest->data += line + section->size;
	rest->size -= line + section->size;
	return true;
}

static u64 counter(const char *text, const char *key)
{
	g_autofree char *start = g_strdup_printf("\n%s ", key);
	const char *line = strstr(text, start);

	return line ? g_ascii_strtoull(line + strlen(start), NULL, 10) : 0;
}

static void put_stats(struct decoded_writer *writer, const struct section *section)
{
	g_autofree char *text = g_strdup_printf("\n%.*s", (int)section->size, section->data);
	const struct stackprof_counts stats = {
		.samples = counter(text, "taken") - counter(text, "lost"),
		.lost = counter(text, "lost"),
		.throttled = counter(text, "throttled"),
	};

	decoded_put(writer, DECODED_STATS, &stats, sizeof(stats));
}

static void put_note(struct decoded_writer *writer, const char *key, const struct section *section)
{
	g_autofree char *value = g_strndup(section->data, section->size);

	decoded_printf(writer, DECODED_NOTE, "%s %s", key, g_strchomp(value));
}

static void add_pages(struct stream *stream, const char *number, const struct section *section)
{
	struct cpu_pages pages = { .size = section->size, .data = (u8 *)section->data };
	guint64 cpu;

	if (!g_ascii_string_to_unsigned(number, 10, 0, G_MAXUINT32, &cpu, NULL))
		return;
	pages.cpu = cpu;
	g_array_append_val(stream->pages, pages);
}

/* Sections of other names are for later tools. */
static void take_section(struct stream *stream, const struct section *section)
{
	const char *name = section->name;

	if (!strcmp(name, "big-endian"))
		tep_set_file_bigendian(stream->tep, TEP_BIG_ENDIAN);
	else if (!strcmp(name, "header_page") && section->size)
		tep_parse_header_page(stream->tep, section->data, section->size, sizeof(long));
	else if (!strcmp(name, "format"))
		tep_parse_event(stream->tep, section->data, section->size, EVENT_SYSTEM);
	else if (!strcmp(name, "kallsyms"))
		fwrite(section->data, 1, section->size, stream->writer->kallsyms);
	else if (!strcmp(name, "stats"))
		put_stats(stream->writer, section);
	else if (g_str_has_prefix(name, "note."))
		put_note(stream->writer, name + strlen("note."), section);
	else if (g_str_has_prefix(name, "cpu"))
		add_pages(stream, name + strlen("cpu"), section);
	stream->ended = !strcmp(name, "end");
}

static bool put_events(struct stream *stream, GError **error)
{
	struct cpu_pages *pages = (struct cpu_pages *)stream->pages->data;
	const int word = tep_get_header_page_size(stream->tep);
	struct event_decoder *decoder;
	size_t damaged = 0;

	if ((word != sizeof(u32) && word != sizeof(u64)) ||
	    tep_get_sub_buffer_size(stream->tep) < MIN_PAGE_BYTES)
		return fail(error, "its header_page is missing or damaged");
	tep_set_long_size(stream->tep, word);
	decoder = decoded_begin_decoder(stream->writer, stream->tep, error);
	if (!decoder)
		return false;

	for (guint i = 0; i < stream->pages->len; i++)
		damaged += pages_empty_damaged(stream->tep, &pages[i]);
	if (damaged)
		decoded_printf(stream->writer, DECODED_WARNING, "damaged pages were left out (%zu)",
			       damaged);
	pages_decode(decoder, stream->tep, pages, stream->pages->len);
	decoded_end_decoder(stream->writer, decoder);
	return true;
}

static bool extract(int fd, struct decoded_writer *writer, GError **error)
{
	g_autoptr(GArray) pages = g_array_new(FALSE, FALSE, sizeof(struct cpu_pages));
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, TRUE, error);
	struct stream stream = { writer, tep_alloc(), pages };
	const size_t first = strlen(FIRST_LINE);
	struct section rest, section;

	if (!file)
		return false;
	rest.data = g_mapped_file_get_contents(file);
	rest.size = g_mapped_file_get_length(file);
	if (rest.size < first || memcmp(rest.data, FIRST_LINE, first) != 0)
		return fail(error, "it is not a stream of version 1, or was copied as text");
	rest.data += first;
	rest.size -= first;

	tep_set_local_bigendian(stream.tep, tep_is_bigendian());
	tep_set_file_bigendian(stream.tep, TEP_LITTLE_ENDIAN);
	while (!stream.ended && next_section(&rest, &section))
		take_section(&stream, &section);
	if (!stream.ended && !pages->len)
		return fail(error, "it is cut short or damaged before its first sample");
	if (!stream.ended)
		decoded_printf(writer, DECODED_WARNING, "it is cut short or damaged");
	fflush(writer->kallsyms);
	return put_events(&stream, error);
}

bool saved_stream_matches(const void *head, size_t size)
{
	return size >= strlen(MAGIC) && !memcmp(head, MAGIC, strlen(MAGIC));
}

bool saved_stream_read(struct input *input, GError **error)
{
	return decoded_replay(input, extract, error);
}
