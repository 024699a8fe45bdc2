// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/base/file.h"
#include "tools/input/kinds.h"
#include "tools/recording/chunks.h"

#define PROGRESS_DELAY_US	500000
#define PROGRESS_INTERVAL_US	100000

static const struct input_kind kinds[] = {
	{ recording_matches, recording_read },
	{ tracedat_matches, tracedat_read },
	{ saved_stream_matches, saved_stream_read },
};

void input_progress(struct input *input, u64 done, u64 total)
{
	s64 now = g_get_monotonic_time();

	if (!input->progress || now < input->next_progress || !total)
		return;
	input->next_progress = now + PROGRESS_INTERVAL_US;
	input->progress_shown = true;
	fprintf(stderr, "\rreading samples: %3.0f%%", 100.0 * done / total);
}

void input_progress_begin(struct input *input)
{
	input->progress = input->progress && isatty(STDERR_FILENO);
	input->next_progress = g_get_monotonic_time() + PROGRESS_DELAY_US;
}

void input_progress_end(const struct input *input)
{
	if (input->progress_shown)
		fputs("\r\033[K", stderr);
}

/* Case counts only where it tells two events apart. */
static int find_event(const struct metadata *metadata, const char *typed)
{
	g_autofree char *name = g_strstrip(g_strdup(typed));
	int found = -1;

	for (u32 i = 0; i < metadata->nr_events; i++)
		if (!strcmp(metadata->events[i].name, name) ||
		    (found < 0 && !g_ascii_strcasecmp(metadata->events[i].name, name)))
			found = (int)i;
	return found;
}

bool input_choose_event(struct input *input, int *chosen, GError **error)
{
	struct metadata *metadata = &input->metadata;
	g_autofree char *names = metadata_list_events(metadata);

	*chosen = input->event ? find_event(metadata, input->event) :
		  input->one_event ? 0 : ALL_EVENTS;
	if (*chosen < 0)
		return !input->event || fail(error, "%s has no event '%s'; it has %s", input->path,
					     input->event, names);
	if (!input->event && metadata->nr_events > 1) {
		g_autofree char *note = g_strdup_printf("This shows %s; --event chooses from %s.",
							metadata->events->name, names);

		metadata_set(metadata, OTHER_EVENTS, note);
	}
	metadata_keep_event(metadata, *chosen);
	input->losses[0] = input->losses[*chosen];
	return true;
}

static bool copy_to_end(int from, int to)
{
	char buffer[65536];
	ssize_t size;

	while ((size = read(from, buffer, sizeof(buffer))) > 0)
		if (!write_all(to, buffer, size))
			return false;
	return !size && !lseek(to, 0, SEEK_SET);
}

/* Names can change late in a file, so a pipe is saved and then read as a file is. */
static bool spool(struct input *input, GError **error)
{
	g_autofree char *name = NULL;
	int fd = g_file_open_tmp("stackprof-XXXXXX", &name, error);

	if (fd < 0)
		return false;
	unlink(name);
	if (!copy_to_end(input->fd, fd)) {
		fail_errno(error, "cannot copy %s to %s", input->path, g_get_tmp_dir());
		close(fd);
		return false;
	}
	close(input->fd);
	input->fd = fd;
	return true;
}

static bool read_by_kind(struct input *input, GError **error)
{
	char head[INPUT_HEAD_SIZE];
	struct stat status;
	ssize_t size;

	if (isatty(input->fd))
		return fail(error, "%s is a terminal, not a recording", input->path);
	if (fstat(input->fd, &status) || fcntl(input->fd, F_SETFL, 0))
		return fail_errno(error, "cannot read %s", input->path);
	if ((S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) && !spool(input, error))
		return false;
	size = pread(input->fd, head, sizeof(head), 0);
	if (size < 0)
		return fail_errno(error, "cannot read %s", input->path);
	if (!size)
		return fail(error, "%s is empty", input->path);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].matches(head, size))
			return kinds[i].read(input, error);
	return fail(error, "%s is not a stackprof recording", input->path);
}

bool input_read(struct input *input, GError **error)
{
	bool done;

	/* A FIFO that has no writer is empty, rather than something to wait for. */
	input->fd = strcmp(input->path, "-") ?
		    open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) :
		    fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (input->fd < 0)
		return fail_errno(error, "cannot open %s", input->path);
	input_progress_begin(input);
	done = read_by_kind(input, error);
	close(input->fd);
	input_progress_end(input);
	if (done && input->warning && !input->head_only)
		notice("warning: %s", input->warning);
	return done;
}

void input_clear(struct input *input)
{
	if (input->names)
		input->free_names(g_steal_pointer(&input->names));
	g_clear_pointer(&input->warning, g_free);
	g_clear_pointer(&input->own_path, g_free);
	metadata_clear(&input->metadata);
}
