// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <sys/auxv.h>

#include "lib/capture/capture.h"
#include "lib/capture/child.h"
#include "lib/capture/series.h"
#include "lib/capture/waiter.h"
#include "lib/stream/live.h"
#include "report/output.h"

#define READ_INTERVAL_MS	500
#define FLUSH_INTERVAL		G_USEC_PER_SEC

/**
 * struct capture - one run
 * @options: from the command line
 * @command: likewise
 * @waiter: says when it is over
 * @child: the command
 * @live: the samples' source
 * @metadata: of the current file
 * @output: the current file
 * @path: its name
 * @file_time: the second in that name
 * @earlier: the losses that earlier files account for
 */
struct capture {
	struct capture_options *options;
	char **command;
	struct waiter waiter;
	struct child child;
	struct live *live;
	struct metadata metadata;
	struct output *output;
	char *path;
	s64 file_time;
	struct losses earlier;
};

void capture_common_options(struct capture_options *capture, GArray *options)
{
	const struct cli_option table[] = {
		{ 'd', "duration", "SECONDS", "stop after this long, and end COMMAND with SIGTERM",
		  cli_duration, &capture->duration },
		{ 'o', "output", "FILE", "recording (stackprof.data), or .html, .svg or .pb.gz",
		  cli_string, &capture->path },
	};

	request_target_options(&capture->request, options);
	g_array_append_vals(options, table, ARRAY_SIZE(table));
}

static bool take(void *context, const struct named_sample *sample, GError **error)
{
	return output_add(((struct capture *)context)->output, sample, error);
}

static bool open_file(struct capture *capture, GError **error)
{
	const char *path = capture->options->path;
	const struct output_options options = { format_for_path(path, FORMAT_RECORDING) };

	/* Two files in one second must not get the same name. */
	capture->file_time = MAX(g_get_real_time() / G_USEC_PER_SEC, capture->file_time + 1);
	g_free(capture->path);
	capture->path = capture->options->rotate ? series_name(path, capture->file_time) :
			g_strdup(path);

	metadata_stamp(&capture->metadata, capture->command[0] ? capture->command : NULL);
	capture->output = output_open(capture->path, &options, &capture->metadata, error);
	return capture->output;
}

static struct losses file_losses(const struct capture *capture)
{
	struct losses all = live_losses(capture->live);

	return (struct losses){
		all.lost - MIN(all.lost, capture->earlier.lost),
		all.throttled - capture->earlier.throttled,
	};
}

static bool flush_file(struct capture *capture, GError **error)
{
	const struct losses losses = file_losses(capture);

	live_catalog(capture->live);
	return output_flush(capture->output, &losses, error);
}

static bool close_file(struct capture *capture, GError **error)
{
	struct totals totals = *output_totals(capture->output);
	g_autofree char *summary = NULL;

	totals.losses = file_losses(capture);
	capture->earlier.lost += totals.losses.lost;
	capture->earlier.throttled += totals.losses.throttled;
	live_catalog(capture->live);
	if (!output_close(g_steal_pointer(&capture->output), &totals.losses, error))
		return false;

	if (capture->options->keep)
		series_prune(capture->options->path, capture->options->keep);
	summary = totals_describe(&totals);
	notice("%s: %s", capture->path, summary);
	return true;
}

/* Sampling goes on meanwhile, so there is no gap. */
static bool rotate(struct capture *capture, GError **error)
{
	if (!close_file(capture, error))
		return false;
	catalog_reset(live_catalog(capture->live));
	return open_file(capture, error) && flush_file(capture, error);
}

/* Nearly every program starts in the same loader and C library as this one did. */
static void preload(struct capture *capture)
{
	const void *const inside[] = { (void *)getauxval(AT_BASE), dlsym(RTLD_NEXT, "exit") };
	Dl_info file;

	for (size_t i = 0; i < ARRAY_SIZE(inside); i++)
		if (dladdr(inside[i], &file))
			live_preload(capture->live, file.dli_fname);
	if (capture->child.program)
		live_preload(capture->live, capture->child.program);
}

static bool start(struct capture *capture, GError **error)
{
	struct request *request = &capture->options->request;
	const struct live_options options = {
		.interval_ms = READ_INTERVAL_MS,
		.take = take,
		.context = capture,
	};

	if (capture->command[0] &&
	    !child_fork(&capture->child, capture->command, &capture->waiter.old_mask, error))
		return false;
	if (request_follows_command(request))
		request->command = capture->child.pid;
	if (request->pids && !capture->child.pid)
		waiter_watch(&capture->waiter, request->pids);

	capture->live = live_open(&options, request, error);
	if (!capture->live)
		return false;
	if (!request->functions)
		preload(capture);

	/* Nothing is replaced before the first flush, and so not if the command cannot run. */
	return live_start(capture->live, &capture->metadata, error) && open_file(capture, error) &&
	       (!capture->child.pid || child_release(&capture->child, error)) &&
	       flush_file(capture, error);
}

static bool keep_recording(struct capture *capture, GError **error)
{
	const s64 interval = (s64)(capture->options->rotate / NSEC_PER_USEC);
	s64 now = g_get_monotonic_time();
	s64 next_flush = now + FLUSH_INTERVAL;
	s64 next_file = interval ? now + interval : G_MAXINT64;

	waiter_start(&capture->waiter, live_fd(capture->live), capture->options->duration);
	while (!child_has_exited(&capture->child) &&
	       waiter_wait(&capture->waiter, MIN(next_flush, next_file))) {
		if (!live_take(capture->live, error))
			return false;

		now = g_get_monotonic_time();
		if (interval && now >= next_file) {
			if (!rotate(capture, error))
				return false;
			next_file += ((now - next_file) / interval + 1) * interval;
		} else if (now >= next_flush) {
			if (!flush_file(capture, error))
				return false;
			next_flush = now + FLUSH_INTERVAL;
		}
	}
	return true;
}

/* Returns whether the time was up, so that the command's end is our doing. */
static bool end_command(struct capture *capture)
{
	const struct waiter *waiter = &capture->waiter;

	if (!waiter->ended || waiter->from_terminal || child_has_exited(&capture->child) ||
	    !capture->child.pid)
		return false;
	kill(capture->child.pid, waiter->signal ?: SIGTERM);
	return !waiter->signal;
}

int capture_run(struct capture_options *options, char **command)
{
	struct capture capture = { options, command };
	g_autoptr(GError) error = NULL;
	bool done, timed_out = false;
	int status;

	request_check(&options->request);
	if (command[0] && !strcmp(options->path, "-"))
		cli_usage_error("standard output is COMMAND's, so -o needs a file");

	done = waiter_init(&capture.waiter, &error) && start(&capture, &error) &&
	       keep_recording(&capture, &error);
	if (done) {
		timed_out = end_command(&capture);
		done = live_finish(capture.live, &error) && close_file(&capture, &error);
	}
	output_abandon(capture.output);
	live_close(capture.live);
	metadata_clear(&capture.metadata);
	g_free(capture.path);
	waiter_clear(&capture.waiter);

	/* A command that is still running is not disturbed by our failure. */
	status = done ? 0 : cli_failure(error);
	child_wait(&capture.child);
	return done && !timed_out ? capture.child.status : status;
}
