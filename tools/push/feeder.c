// SPDX-License-Identifier: GPL-2.0
/*
 * CURRENT in the queue's folder stands for the file that is being written, so that the next run
 * can queue what a killed recorder leaves. It is a link that holds "START/NAME" of the recording.
 * If the output is a report, which cannot be read back, it is a recording of the same samples.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

#include "tools/input/kinds.h"
#include "tools/push/feeder.h"
#include "tools/push/supervisor.h"
#include "tools/push/url.h"
#include "tools/sink/outfile.h"
#include "tools/sink/recorder.h"

#define CURRENT			"current"
#define DEFAULT_QUEUE_KIB	(256U << 10)
#define OPEN_RECORDING		(O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

/**
 * struct feeder - one run
 * @parent: descriptor of the output's folder
 * @queue_name: in that folder
 * @queue: the queue
 * @bound: in bytes
 * @before: its tally at the start
 * @supervisor: or NULL, if the sender is not ours
 * @is_report: the output is
 * @has_begun: a file has
 * @unmarked: what CURRENT is to hold, until it does
 * @twin: writes CURRENT, for a report
 * @twin_fd: which is this, or -1
 * @samples: in the current file
 */
struct feeder {
	int parent;
	char *queue_name;
	struct queue *queue;
	u64 bound;
	struct tally before;
	struct supervisor *supervisor;
	bool is_report;
	bool has_begun;
	char *unmarked;
	struct recorder *twin;
	int twin_fd;
	u64 samples;
};

static bool cli_url(const struct cli_option *option, const char *text, GError **error)
{
	struct url url = {};
	const bool good = url_parse(&url, text, error);

	url_clear(&url);
	return good && cli_string(option, text, error);
}

void feeder_options_add(struct feeder_options *feeder, GArray *options)
{
	const struct cli_option table[] = {
		{ 0, "push", "URL", "send each file to a store, such as otlp+http://HOST:4318",
		  cli_url, &feeder->push.url },
		{ 0, "queue", NULL, "only queue each file, for stackprof push to send", cli_flag,
		  &feeder->queue },
		{ 0, "queue-size", "KIB", "room on disk for files that wait to be sent (262144)",
		  cli_u32, &feeder->queue_kib, 1 },
	};

	g_array_append_vals(options, table, ARRAY_SIZE(table));
	push_options_add(&feeder->push, options);
}

void feeder_options_check(const struct feeder_options *feeder)
{
	const struct push_options *push = &feeder->push;

	if (push->url && feeder->queue)
		cli_usage_error("--push runs a sender, and --queue leaves that to you: give one");
	if (!push->url && (push->credentials || push->ca_file || push->timeout || push->retry_for))
		cli_usage_error("--credentials, --ca-file, --timeout and --retry-for need --push");
	if (!push->url && !feeder->queue && feeder->queue_kib)
		cli_usage_error("--queue-size needs --push or --queue");
}

/* Sets @start to that of the recording, or to 0 if there can be no other in its place. */
static int open_current(const struct feeder *feeder, u64 *start)
{
	char mark[PATH_MAX] = "", *end;

	if (readlinkat(feeder->queue->folder, CURRENT, mark, sizeof(mark) - 1) < 0)
		*mark = '\0';
	*start = g_ascii_strtoull(mark, &end, 10);
	if (*end == '/')
		return openat(feeder->parent, end + 1, OPEN_RECORDING);
	return openat(feeder->queue->folder, CURRENT, OPEN_RECORDING);
}

static void queue_current(struct feeder *feeder, u64 samples)
{
	u64 start;
	const int fd = samples ? open_current(feeder, &start) : -1;
	g_autoptr(GError) error = NULL;

	if (fd >= 0) {
		queue_add(feeder->queue, fd, samples, feeder->bound, &error);
		close(fd);
	} else if (samples) {
		fail_errno(&error, "cannot open their file");
	}
	if (error) {
		notice("warning: %llu samples are dropped, and not sent: %s", samples,
		       error->message);
		queue_count(feeder->queue, FATE_DROPPED, samples);
	}
	unlinkat(feeder->queue->folder, CURRENT, 0);
}

static bool count_sample(void *samples, const struct named_sample *sample, GError **error)
{
	++*(u64 *)samples;
	return true;
}

/* Of a file that was never finished, as much is sent as can be read. */
static void queue_unfinished(struct feeder *feeder, u64 known_samples)
{
	u64 samples = 0, start;
	struct input input = { CURRENT, .take = count_sample, .context = &samples,
			       .fd = open_current(feeder, &start) };

	if (input.fd >= 0) {
		recording_read(&input, NULL);
		close(input.fd);
	}
	/* A run that did not push may have taken the name since. */
	if (start && start != input.metadata.start) {
		notice("warning: the unfinished file of an earlier run is gone, and is not sent");
		samples = 0;
	}
	input_clear(&input);
	queue_current(feeder, MAX(samples, known_samples));
}

/* Through an outfile, which distrusts other users' links on the way. */
static bool open_parent(struct feeder *feeder, const char *path, GError **error)
{
	struct outfile *file = outfile_create(path, error);

	if (!file)
		return false;
	feeder->parent = file->temporary ? fcntl(file->directory, F_DUPFD_CLOEXEC, 3) : -1;
	if (!file->temporary)
		fail(error, "pushing needs a file for -o, beside which the queue is kept");
	else if (feeder->parent < 0)
		fail_errno(error, "cannot open the folder of %s", path);
	outfile_discard(file);
	return feeder->parent >= 0;
}

static bool open_queue(struct feeder *feeder, const char *path, GError **error)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	g_autofree char *queue_path = NULL;

	feeder->queue_name = g_strconcat(".", name, QUEUE_SUFFIX, NULL);
	queue_path = g_strdup_printf("%.*s%s", (int)(name - path), path, feeder->queue_name);
	feeder->queue = queue_open(feeder->parent, feeder->queue_name, queue_path, error);
	if (!feeder->queue)
		return false;
	if (flock(feeder->queue->folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return fail(error, "another recorder is filling the queue %s", queue_path);
	feeder->before = queue_tally(feeder->queue);
	queue_unfinished(feeder, 0);
	return true;
}

static void end_twin(struct feeder *feeder)
{
	g_clear_pointer(&feeder->twin, recorder_free);
	if (feeder->twin_fd >= 0)
		close(feeder->twin_fd);
	feeder->twin_fd = -1;
}

static void free_feeder(struct feeder *feeder)
{
	queue_close(feeder->queue);
	if (feeder->parent >= 0)
		close(feeder->parent);
	g_free(feeder->queue_name);
	g_free(feeder->unmarked);
	g_free(feeder);
}

bool feeder_open(struct feeder **result, const struct feeder_options *options, const char *path,
		 enum format_id format, GError **error)
{
	g_autofree char *credentials = push_take_credentials();
	struct feeder *feeder;

	*result = NULL;
	if (!options->push.url && !options->queue)
		return true;
	feeder = g_new0(struct feeder, 1);
	*feeder = (struct feeder){ .parent = -1, .twin_fd = -1,
				   .bound = (u64)(options->queue_kib ?: DEFAULT_QUEUE_KIB) << 10,
				   .is_report = format != FORMAT_RECORDING };
	if (open_parent(feeder, path, error) && open_queue(feeder, path, error)) {
		if (options->push.url)
			feeder->supervisor = supervisor_start(&options->push, credentials,
							      feeder->queue, error);
		if (!options->push.url || feeder->supervisor) {
			*result = feeder;
			return true;
		}
		queue_remove(feeder->queue, feeder->parent, feeder->queue_name);
	}
	free_feeder(feeder);
	return false;
}

/* The samples that then are missing from the twin get counted by the sender. */
static void check_twin(struct feeder *feeder, GError **error)
{
	if (!*error)
		return;
	notice("warning: %s", (*error)->message);
	g_clear_error(error);
	end_twin(feeder);
}

void feeder_begin(struct feeder *feeder, const char *path, const struct metadata *metadata)
{
	g_autofree char *name = g_path_get_basename(path);
	GError *error = NULL;

	if (!feeder)
		return;
	feeder->has_begun = true;
	if (!feeder->is_report) {
		feeder->unmarked = g_strdup_printf("%llu/%s", metadata->start, name);
		return;
	}
	feeder->twin_fd = openat(feeder->queue->folder, CURRENT,
				 O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (feeder->twin_fd < 0)
		fail_errno(&error, "cannot write to %s", feeder->queue->path);
	else
		feeder->twin = recorder_new(feeder->twin_fd, feeder->queue->path, metadata, &error);
	check_twin(feeder, &error);
}

void feeder_add(struct feeder *feeder, const struct named_sample *sample)
{
	GError *error = NULL;

	if (!feeder)
		return;
	feeder->samples++;
	if (feeder->twin && !recorder_add(feeder->twin, sample, &error))
		check_twin(feeder, &error);
}

/* Not before the first flush, until which the name may be that of an older recording. */
static void mark_current(struct feeder *feeder)
{
	if (feeder->unmarked && !symlinkat(feeder->unmarked, feeder->queue->folder, CURRENT))
		g_clear_pointer(&feeder->unmarked, g_free);
}

void feeder_flush(struct feeder *feeder, const struct losses *losses)
{
	GError *error = NULL;

	if (!feeder)
		return;
	mark_current(feeder);
	if (feeder->twin && !recorder_flush(feeder->twin, losses, &error))
		check_twin(feeder, &error);
	if (feeder->supervisor)
		supervisor_check(feeder->supervisor);
}

void feeder_end(struct feeder *feeder, const struct losses *losses)
{
	GError *error = NULL;

	if (!feeder)
		return;
	mark_current(feeder);
	g_clear_pointer(&feeder->unmarked, g_free);
	if (feeder->twin && !recorder_finish(feeder->twin, losses, &error))
		check_twin(feeder, &error);
	end_twin(feeder);
	queue_current(feeder, feeder->samples);
	feeder->samples = 0;
}

void feeder_close(struct feeder *feeder, bool quiet)
{
	if (!feeder)
		return;
	end_twin(feeder);
	queue_unfinished(feeder, feeder->samples);
	if (feeder->supervisor) {
		supervisor_finish(feeder->supervisor, feeder->has_begun);
		if (feeder->has_begun)
			queue_summarize(feeder->queue, &feeder->before, quiet);
		queue_remove(feeder->queue, feeder->parent, feeder->queue_name);
	}
	free_feeder(feeder);
}
