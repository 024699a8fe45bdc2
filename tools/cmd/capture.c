// SPDX-License-Identifier: GPL-2.0
/*
 * Naming can fall far behind sampling, so a thread of its own does that and writes the files,
 * each by the times at which its samples were taken. The main thread only waits for the end.
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/cmd/capture.h"
#include "tools/model/tags.h"
#include "tools/session/child.h"
#include "tools/session/live.h"
#include "tools/session/waiter.h"
#include "tools/sink/output.h"
#include "tools/sink/series.h"
#include "tools/symbols/debuginfod.h"

#define READ_INTERVAL_MS	500
#define FLUSH_INTERVAL		NSEC_PER_SEC

/*
 * Past these, a recording defines its stacks anew, or its frames too. Frames are kept for
 * longer, since JIT code can get its names late only while they are.
 */
#define MAX_STACK_BYTES		(16U << 20)
#define MAX_CATALOG_BYTES	(48U << 20)
/* The next file has mostly the same frames, and naming them is much of a recorder's work. */
#define MAX_CARRIED_BYTES	(8U << 20)

/**
 * struct capture - one run
 * @options: from the command line
 * @command: likewise
 * @format: of the files
 * @waiter: says when it is over
 * @child: the command
 * @live: the samples' source
 * @began: when sampling did
 * @writer_ended: an eventfd
 * @has_failed: the writer has ended early
 *
 * The rest are the writer's while it runs.
 *
 * @error: why it failed
 * @series: with --rotate, the files
 * @next_file: and when the next one starts
 * @feeder: queues them for a store, or NULL
 * @metadata: of the current file
 * @output: the current file
 * @path: its name
 * @earlier: by event, the losses that earlier files account for
 */
struct capture {
	struct capture_options *options;
	char **command;
	enum format_id format;
	struct waiter waiter;
	struct child child;
	struct live *live;
	u64 began;
	int writer_ended;
	atomic_bool has_failed;

	GError *error;
	struct series series;
	u64 next_file;
	struct feeder *feeder;
	struct metadata metadata;
	struct output *output;
	char *path;
	struct losses earlier[MAX_EVENTS];
};

void capture_common_options(struct capture_options *capture, GArray *options)
{
	const struct cli_option table[] = {
		{ 'd', "duration", "SECONDS", "stop after this long, and end COMMAND with SIGTERM",
		  cli_duration, &capture->duration },
		{ 'o', "output", "FILE", "recording (stackprof.data); .html, .svg, .pb.gz, .folded",
		  cli_string, &capture->path },
		{ 0, "run-as", "USER", "run COMMAND as this user", cli_account, &capture->run_as },
		{ 0, "label", "KEY=VALUE", "label all samples, for reports and stores", cli_tag,
		  &capture->tags, .flags = CLI_REPEATS },
		{ 'q', "quiet", NULL, "print only warnings and errors", cli_flag, &capture->quiet },
	};

	request_target_options(&capture->request, options);
	g_array_append_vals(options, table, ARRAY_SIZE(table));
}

static bool take(void *context, const struct named_sample *sample, GError **error)
{
	struct capture *capture = context;

	feeder_add(capture->feeder, sample);
	return output_add(capture->output, sample, error);
}

/* With -d, the last moments of a run get no file of their own. */
static u64 end_of_file(const struct capture *capture, u64 start)
{
	const struct capture_options *options = capture->options;
	const u64 end = start + options->rotate;

	if (!options->rotate || (options->duration && end >= capture->began + options->duration))
		return UINT64_MAX;
	return end;
}

static bool open_file(struct capture *capture, u64 start, GError **error)
{
	const struct output_options options = { capture->format };

	metadata_stamp(&capture->metadata, capture->command[0] ? capture->command : NULL);
	capture->metadata.start -= capture->metadata.origin - start;
	capture->metadata.origin = start;
	g_free(capture->path);
	capture->path = !capture->options->rotate ? g_strdup(capture->options->path) :
			series_next(&capture->series, capture->metadata.start / NSEC_PER_SEC);
	capture->output = output_open(capture->path, &options, &capture->metadata, error);
	if (capture->output)
		feeder_begin(capture->feeder, capture->path, &capture->metadata);
	return capture->output;
}

static void get_file_losses(const struct capture *capture, struct losses *losses)
{
	for (u32 i = 0; i < capture->metadata.nr_events; i++) {
		const struct losses all = live_losses(capture->live, i);

		losses[i].lost = all.lost - MIN(all.lost, capture->earlier[i].lost);
		losses[i].throttled = all.throttled - capture->earlier[i].throttled;
	}
}

static bool flush_file(struct capture *capture, GError **error)
{
	struct losses losses[MAX_EVENTS];

	get_file_losses(capture, losses);
	if (!output_flush(capture->output, losses, error))
		return false;
	feeder_flush(capture->feeder, losses);
	return true;
}

static bool close_file(struct capture *capture, GError **error)
{
	const u32 nr_events = capture->metadata.nr_events;
	struct losses losses[MAX_EVENTS] = {};
	struct totals totals[MAX_EVENTS];

	get_file_losses(capture, losses);
	for (u32 i = 0; i < nr_events; i++) {
		totals[i] = *output_totals(capture->output, i);
		totals[i].losses = losses[i];
		capture->earlier[i].lost += losses[i].lost;
		capture->earlier[i].throttled += losses[i].throttled;
	}
	if (!output_close(g_steal_pointer(&capture->output), losses, error))
		return false;

	feeder_end(capture->feeder, losses);
	series_prune(&capture->series);
	for (u32 i = 0; i < nr_events && !capture->options->quiet; i++) {
		g_autofree char *summary = totals_summarize(&totals[i],
							    &capture->metadata.events[i]);

		notice("%s: %s%s%s", capture->path,
		       nr_events > 1 ? capture->metadata.events[i].name : "",
		       nr_events > 1 ? ": " : "", summary);
	}
	return true;
}

/* Sampling goes on meanwhile, so there is no gap. A recorder that was stopped skips files. */
static bool rotate(struct capture *capture, u64 now, GError **error)
{
	const u64 start = now - (now - capture->next_file) % capture->options->rotate;
	struct catalog *catalog = live_catalog(capture->live);

	if (!close_file(capture, error))
		return false;
	catalog_drop_stacks(catalog);
	if (catalog_bytes(catalog) > MAX_CARRIED_BYTES)
		catalog_reset(catalog);
	capture->next_file = end_of_file(capture, start);
	return open_file(capture, start, error);
}

static void limit_memory(struct capture *capture)
{
	struct catalog *catalog = live_catalog(capture->live);

	if (catalog_stack_bytes(catalog) > MAX_STACK_BYTES && output_forget(capture->output, false))
		catalog_drop_stacks(catalog);
	if (catalog_bytes(catalog) > MAX_CATALOG_BYTES && output_forget(capture->output, true))
		catalog_reset(catalog);
}

/* A file's last samples are those of the waits that were under way at its end. */
static u64 end_of_samples(const struct capture *capture, u64 now)
{
	return now < capture->next_file ? capture->next_file :
					  live_split_time(capture->live, capture->next_file);
}

static bool on_time(void *context, u64 now, u64 *alarm, GError **error)
{
	struct capture *capture = context;

	if ((now >= end_of_samples(capture, now) && !rotate(capture, now, error)) ||
	    !flush_file(capture, error))
		return false;
	limit_memory(capture);
	*alarm = MIN(now + FLUSH_INTERVAL, end_of_samples(capture, now));
	return true;
}

static void *write_files(void *data)
{
	struct capture *capture = data;

	if (!live_take_all(capture->live, &capture->error) || !close_file(capture, &capture->error))
		capture->has_failed = true;
	eventfd_write(capture->writer_ended, 1);
	return NULL;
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
		.on_time = on_time,
		.context = capture,
	};

	if (!request_resolve(request, error) ||
	    !feeder_open(&capture->feeder, &capture->options->feeder, capture->options->path,
			 capture->format, error))
		return false;
	if (capture->command[0] &&
	    !child_fork(&capture->child, capture->command, &capture->waiter.old_mask, error))
		return false;
	request->program = capture->child.program;
	if (request_follows_command(request))
		request->command = capture->child.pid;
	if (request->tids && !capture->child.pid)
		waiter_watch_threads(&capture->waiter, request->tids);
	else if (request->pids && !capture->child.pid)
		waiter_watch(&capture->waiter, request->pids);

	capture->live = live_open(&options, request, error);
	if (!capture->live)
		return false;
	if (!request->functions)
		preload(capture);

	/* An earlier run may have ended because the disk was full. */
	series_prune(&capture->series);
	if (!live_start(capture->live, &capture->metadata, error))
		return false;
	capture->began = monotonic_now();

	/* Nothing is replaced before the first flush, and so not if the command cannot run. */
	if (!open_file(capture, capture->began, error) ||
	    (capture->child.pid && !child_release(&capture->child, error)))
		return false;
	if (capture->child.pid)
		capture->began = monotonic_now();
	capture->next_file = end_of_file(capture, capture->began);
	live_split_waits(capture->live, capture->next_file, capture->options->rotate);
	return flush_file(capture, error);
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

/* Sets @timed_out as end_command() does. */
static bool record(struct capture *capture, bool *timed_out)
{
	const u64 duration = capture->options->duration;
	struct waiter *waiter = &capture->waiter;
	GThread *writer = g_thread_new("stackprof-write", write_files, capture);

	waiter_start(waiter, capture->writer_ended, duration ? capture->began + duration : 0);
	while (!capture->has_failed && !child_has_exited(&capture->child) && waiter_wait(waiter))
		;
	if (waiter->signal)
		debug_servers_interrupt();
	live_stop(capture->live);
	*timed_out = !capture->has_failed && end_command(capture);
	g_thread_join(writer);
	return !capture->has_failed;
}

int capture_run(struct capture_options *options, char **command)
{
	struct capture capture = {
		.options = options,
		.command = command,
		.format = format_for_path(options->path, FORMAT_RECORDING),
		.child.run_as = options->run_as,
		.writer_ended = eventfd(0, EFD_CLOEXEC),
		.metadata.tags = g_steal_pointer(&options->tags),
		.series = { options->path, options->keep },
	};
	bool done, timed_out = false;
	int status;

	request_check(&options->request);
	options->request.one_event = !format_has_events(capture.format);
	if (request_nr_events(&options->request) > 1 && !format_has_events(capture.format))
		cli_usage_error("the %s format holds one event; %s", format_names[capture.format],
				"record them all, then use report --event");
	if (options->run_as.given && !command[0])
		cli_usage_error("--run-as needs a COMMAND; -u selects the tasks of a user");
	if (command[0] && !strcmp(options->path, "-"))
		cli_usage_error("standard output is COMMAND's, so -o needs a file");

	done = waiter_init(&capture.waiter, &capture.error) && start(&capture, &capture.error) &&
	       record(&capture, &timed_out);
	output_abandon(capture.output);
	if (capture.has_failed)
		series_prune(&capture.series);
	live_close(capture.live);
	series_clear(&capture.series);
	metadata_clear(&capture.metadata);
	request_clear(&options->request);
	g_free(capture.path);
	waiter_clear(&capture.waiter);
	close(capture.writer_ended);

	/* A command that is still running is not disturbed by our failure. */
	status = done ? 0 : cli_failure(capture.error);
	g_clear_error(&capture.error);
	feeder_close(capture.feeder, options->quiet);
	child_wait(&capture.child);
	return done && !timed_out ? capture.child.status : status;
}
