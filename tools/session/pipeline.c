// SPDX-License-Identifier: GPL-2.0
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/error.h"
#include "tools/base/memory.h"
#include "tools/session/pipeline.h"

/* Past this much backlog we stop reading, and the module counts what does not fit. */
#define MAX_QUEUED_BYTES	(512U << 20)
#define MEMORY_PER_QUEUED_BYTE	12
#define MIN_ROUND_USEC		1000
#define BACKLOG_PAUSE_USEC	20000

/* The first wakes the drainer, the second the fetcher, and the third whoever takes batches. */
enum { END_EVENT, FETCH_EVENT, READY_EVENT, NR_EVENTS };

struct pipeline {
	int control;
	struct rings *rings;
	struct files *files;
	struct unwinder *unwinder;
	int interval_ms;
	u64 since;
	size_t max_queued_bytes;
	int events[NR_EVENTS];
	atomic_bool ending;
	atomic_bool abandoned;
	atomic_size_t queued_bytes;
	atomic_ullong named_until;
	bool ended;
	GAsyncQueue *to_fetch;
	GAsyncQueue *to_unwind;
	GAsyncQueue *ready;
	GThread *drainer;
	GThread *fetcher;
	GThread *finisher;
};

static bool is_backed_up(const struct pipeline *pipeline)
{
	return pipeline->queued_bytes > pipeline->max_queued_bytes;
}

static void wait_for_samples(struct pipeline *pipeline)
{
	g_autoptr(GArray) pollfds = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
	const struct pollfd end = { pipeline->events[END_EVENT], POLLIN };
	const s64 began = g_get_monotonic_time();

	g_array_append_val(pollfds, end);
	rings_add_pollfds(pipeline->rings, pollfds);
	poll((struct pollfd *)pollfds->data, pollfds->len, pipeline->interval_ms);

	if (!pipeline->ending && g_get_monotonic_time() - began < MIN_ROUND_USEC)
		g_usleep(MIN_ROUND_USEC);
	while (is_backed_up(pipeline))
		g_usleep(BACKLOG_PAUSE_USEC);
}

static struct batch *read_samples(struct pipeline *pipeline)
{
	struct batch *batch = g_new0(struct batch, 1);

	batch->since = pipeline->since;
	batch->until = monotonic_now();
	ioctl(pipeline->control, STACKPROF_IOC_STATS, &batch->stats);
	batch->pages = rings_read(pipeline->rings);
	batch->read_at = monotonic_now();
	if (rings_need_more(pipeline->rings, 0))
		batch->until = batch->since;
	pipeline->since = batch->until;

	batch->bytes = sizeof(*batch);
	for (guint i = 0; i < batch->pages->len; i++)
		batch->bytes += g_array_index(batch->pages, struct cpu_pages, i).size;
	pipeline->queued_bytes += batch->bytes;
	return batch;
}

static void *drain(void *data)
{
	struct pipeline *pipeline = data;
	unsigned int last_reads = 0;
	bool last = false;

	while (!last) {
		struct batch *batch;

		wait_for_samples(pipeline);
		last_reads += pipeline->ending;
		batch = read_samples(pipeline);
		last = last_reads &&
		       (pipeline->abandoned || !rings_need_more(pipeline->rings, last_reads));
		batch->last = last;
		g_async_queue_push(pipeline->to_fetch, batch);
		eventfd_write(pipeline->events[FETCH_EVENT], 1);
	}
	return NULL;
}

/* A program can run and be overwritten while the finisher compiles one table. */
static void open_wanted_files(struct pipeline *pipeline, GBytes *records)
{
	const struct stackprof_record *record;
	size_t offset = 0;

	while ((record = records_next(records, &offset)))
		if (record->type == STACKPROF_RECORD_WANTED)
			files_open_early(pipeline->files,
					 ((const struct stackprof_wanted *)record)->id);
}

/* Returns whether there were any. */
static bool read_records(struct pipeline *pipeline, struct batch *batch)
{
	size_t bytes = 0;
	GSList *all = records_read(pipeline->control, &bytes);

	for (GSList *records = all; records; records = records->next)
		open_wanted_files(pipeline, records->data);
	batch->records = g_slist_concat(batch->records, all);
	batch->bytes += bytes;
	pipeline->queued_bytes += bytes;
	return all;
}

/* The drainer's next batch or, if the module's records cannot wait for that, an empty one. */
static struct batch *wait_for_records(struct pipeline *pipeline)
{
	struct pollfd waits[] = {
		{ pipeline->events[FETCH_EVENT], POLLIN },
		{ pipeline->control, POLLIN },
	};
	eventfd_t one;

	for (;;) {
		const bool backed_up = is_backed_up(pipeline);

		poll(waits, ARRAY_SIZE(waits) - backed_up,
		     backed_up ? BACKLOG_PAUSE_USEC / 1000 : -1);
		if (!eventfd_read(pipeline->events[FETCH_EVENT], &one))
			return g_async_queue_pop(pipeline->to_fetch);
		if (!backed_up)
			return g_new0(struct batch, 1);
	}
}

/* Records are read after the batch's samples, so they include the spill of each. */
static void *fetch(void *data)
{
	struct pipeline *pipeline = data;
	bool last = false;

	while (!last) {
		struct batch *batch = wait_for_records(pipeline);
		const bool was_urgent = !batch->pages;

		last = batch->last;
		while (read_records(pipeline, batch) && last && !pipeline->abandoned)
			;
		g_async_queue_push(pipeline->to_unwind, batch);
		if (was_urgent)
			g_usleep(MIN_ROUND_USEC);
	}
	return NULL;
}

static void take_records(struct pipeline *pipeline, struct batch *batch, GBytes *records)
{
	const struct stackprof_record *record;
	size_t offset = 0;

	while (!pipeline->abandoned && (record = records_next(records, &offset))) {
		struct resumed_frames *rest = unwinder_take(pipeline->unwinder, record);

		if (rest)
			g_queue_push_tail(&batch->resumed, rest);
	}
	batch->bytes -= g_bytes_get_size(records);
	pipeline->queued_bytes -= g_bytes_get_size(records);
}

static void *finish_spills(void *data)
{
	struct pipeline *pipeline = data;
	bool last = false;

	while (!last) {
		struct batch *batch = g_async_queue_pop(pipeline->to_unwind);
		GSList *records;

		for (records = batch->records; records; records = records->next)
			take_records(pipeline, batch, records->data);
		g_clear_slist(&batch->records, (GDestroyNotify)g_bytes_unref);
		files_release_unused(pipeline->files, pipeline->named_until);

		last = batch->last;
		g_async_queue_push(pipeline->ready, batch);
		eventfd_write(pipeline->events[READY_EVENT], 1);
	}
	return NULL;
}

static void close_events(const struct pipeline *pipeline)
{
	for (int i = 0; i < NR_EVENTS; i++)
		if (pipeline->events[i] >= 0)
			close(pipeline->events[i]);
}

struct pipeline *pipeline_start(int control, struct rings *rings, struct files *files,
				const struct stackprof_settings *settings, int interval_ms,
				u64 since, GError **error)
{
	struct pipeline *pipeline = g_new0(struct pipeline, 1);
	bool failed = false;

	for (int i = 0; i < NR_EVENTS; i++) {
		pipeline->events[i] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
		failed |= pipeline->events[i] < 0;
	}
	if (failed) {
		fail_errno(error, "cannot create an eventfd");
		close_events(pipeline);
		g_free(pipeline);
		return NULL;
	}
	pipeline->control = control;
	pipeline->rings = rings;
	pipeline->files = files;
	pipeline->unwinder = unwinder_new(files, settings);
	pipeline->interval_ms = interval_ms;
	pipeline->since = since;
	pipeline->max_queued_bytes = MIN(MAX_QUEUED_BYTES, memory_limit() / MEMORY_PER_QUEUED_BYTE);
	pipeline->to_fetch = g_async_queue_new();
	pipeline->to_unwind = g_async_queue_new();
	pipeline->ready = g_async_queue_new();
	pipeline->finisher = g_thread_new("stackprof-walk", finish_spills, pipeline);
	pipeline->fetcher = g_thread_new("stackprof-fetch", fetch, pipeline);
	pipeline->drainer = g_thread_new("stackprof-read", drain, pipeline);
	return pipeline;
}

int pipeline_fd(const struct pipeline *pipeline)
{
	return pipeline->events[READY_EVENT];
}

struct batch *pipeline_next(struct pipeline *pipeline, bool wait)
{
	struct batch *batch;
	eventfd_t one;

	if (pipeline->ended || (!wait && eventfd_read(pipeline->events[READY_EVENT], &one)))
		return NULL;
	batch = g_async_queue_pop(pipeline->ready);
	pipeline->ended = batch->last;
	return batch;
}

void pipeline_release(struct pipeline *pipeline, struct batch *batch)
{
	pipeline->queued_bytes -= batch->bytes;
	if (batch->pages) {
		pipeline->named_until = batch->until;
		g_array_unref(batch->pages);
	}
	g_queue_clear_full(&batch->resumed, g_free);
	g_free(batch);
}

void pipeline_end(struct pipeline *pipeline)
{
	pipeline->ending = true;
	eventfd_write(pipeline->events[END_EVENT], 1);
}

void pipeline_free(struct pipeline *pipeline)
{
	struct batch *batch;

	if (!pipeline)
		return;

	pipeline->abandoned = true;
	pipeline_end(pipeline);
	while ((batch = pipeline_next(pipeline, true)))
		pipeline_release(pipeline, batch);
	g_thread_join(pipeline->drainer);
	g_thread_join(pipeline->fetcher);
	g_thread_join(pipeline->finisher);
	g_async_queue_unref(pipeline->to_fetch);
	g_async_queue_unref(pipeline->to_unwind);
	g_async_queue_unref(pipeline->ready);
	unwinder_free(pipeline->unwinder);
	close_events(pipeline);
	g_free(pipeline);
}
