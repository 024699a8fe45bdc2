// SPDX-License-Identifier: GPL-2.0
/* trace-cmd's trace.dat. All but the last two functions run in a child process. */
#include <sys/mman.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/input/decoded.h"
#include "tools/input/kinds.h"

#define MAGIC	"\027\010\104tracing"

struct buffer {
	struct event_decoder *decoder;
	u32 number;
	bool has_unknown;
};

/* tep_print_funcs() is the only way to the symbols, and it knows only standard output. */
static char **list_symbols(struct tep_handle *tep, GError **error)
{
	const int fd = memfd_create("symbols", MFD_CLOEXEC);
	g_autoptr(GMappedFile) text = NULL;

	if (fd < 0 || dup2(fd, STDOUT_FILENO) < 0) {
		fail_errno(error, "cannot list the kernel's symbols");
		return NULL;
	}
	tep_print_funcs(tep);
	putchar('\0');
	fflush(stdout);
	text = g_mapped_file_new_from_fd(fd, FALSE, error);
	return text ? g_strsplit(g_mapped_file_get_contents(text), "\n", 0) : NULL;
}

/* Its lines are "ADDRESS NAME [MODULE]", with aliases in the reverse of the kernel's order. */
static bool put_kallsyms(struct decoded_writer *writer, struct tep_handle *tep, GError **error)
{
	const int digits = 2 * tep_get_header_page_size(tep);
	g_auto(GStrv) lines = list_symbols(tep, error);

	for (guint i = lines ? g_strv_length(lines) : 0; i--;) {
		char *name;
		unsigned long long address = g_ascii_strtoull(lines[i], &name, 16);

		if (*name)
			fprintf(writer->kallsyms, "%0*llx t %s\n", digits, address,
				g_strdelimit(name + 1, " ", '\t'));
	}
	return lines;
}

static int put_event(struct tracecmd_input *handle, struct tep_record *record, int cpu,
		     void *context)
{
	struct buffer *buffer = tracecmd_get_private(handle);
	struct decoded_writer *writer = context;

	/* Compressed pages have no checksum, and this is how damage to them shows. */
	if (!buffer->has_unknown && !tep_find_event_by_record(tracecmd_get_tep(handle), record)) {
		decoded_printf(writer, DECODED_WARNING,
			       "some events have no format; is it damaged?");
		buffer->has_unknown = true;
	}
	writer->buffer = buffer->number;
	events_decode(buffer->decoder, record->cpu, record->ts, record->data, MAX(record->size, 0));
	return 0;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): clang 14 does not see g_autofree. */
static bool put_events(struct decoded_writer *writer, struct tracecmd_input *top, GError **error)
{
	const int count = 1 + tracecmd_buffer_instances(top);
	g_autofree struct tracecmd_input **handles = g_new0(struct tracecmd_input *, count);
	g_autofree struct buffer *buffers = g_new0(struct buffer, count);

	for (int i = 0; i < count; i++) {
		handles[i] = i ? tracecmd_buffer_instance_handle(top, i - 1) : top;
		if (!handles[i])
			return fail(error, "the instance %s is damaged",
				    tracecmd_buffer_instance_name(top, i - 1));
		buffers[i].number = i;
		buffers[i].decoder = decoded_begin_decoder(writer, tracecmd_get_tep(top), error);
		if (!buffers[i].decoder)
			return false;
		tracecmd_set_private(handles[i], &buffers[i]);
	}

	if (tracecmd_iterate_events_multi(handles, count, put_event, writer) < 0)
		return fail(error, "its events cannot be read");
	for (int i = 0; i < count; i++)
		decoded_end_decoder(writer, buffers[i].decoder);
	return true;
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* The handles go with the process: closing them takes long and gains nothing. */
static bool extract(int fd, struct decoded_writer *writer, GError **error)
{
	struct tracecmd_input *top = tracecmd_open_fd(fd, TRACECMD_FL_LOAD_NO_PLUGINS);

	if (!top)
		return fail(error, "it is cut short, damaged, or too new for libtracecmd");
	if (!put_kallsyms(writer, tracecmd_get_tep(top), error))
		return false;
	fflush(writer->kallsyms);
	return put_events(writer, top, error);
}

bool tracedat_matches(const void *head, size_t size)
{
	return size >= strlen(MAGIC) && !memcmp(head, MAGIC, strlen(MAGIC));
}

bool tracedat_read(struct input *input, GError **error)
{
	return decoded_replay(input, extract, error);
}
