// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/error.h"
#include "tools/base/memory.h"
#include "tools/session/backlog.h"
#include "tools/session/pipeline.h"

/* Past this much backlog we stop reading, and the module counts what does not fit. */
#define MAX_QUEUED_BYTES	(512U << 20)
#define MEMORY_PER_QUEUED_BYTE	12
/* Past this part of that, spills are packed while they wait. */
#define UNPACKED_PART		8
#define MIN_ROUND_USEC		1000
#define BACKLOG_PAUSE_USEC	20000

/* The first wakes the drainer, and the second whoever takes batches. */
enum { END_EVENT, READY_EVENT, NR_EVENTS };

struct pipeline {
	int control;
	struct rings *rings;
	struct files *files;
	struct runtimes *runtimes;
	struct unwinder *unwinder;
	struct backlog *backlog;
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
	struct pollfd waits[] = {
		{ pipeline->events[END_EVENT], POLLIN },
		{ pipeline->control, POLLIN },
	};
	const s64 began = g_get_monotonic_time();

	poll(waits, ARRAY_SIZE(waits), pipeline->interval_ms);
	if (!pipeline->ending && g_get_monotonic_time() - began < MIN_ROUND_USEC)
		g_usleep(MIN_ROUND_USEC);
	while (is_backed_up(pipeline))
		g_usleep(BACKLOG_PAUSE_USEC);
}

static struct chunk *chunk_of(const struct batch *batch, guint index)
{
	return &g_array_index(batch->chunks, struct chunk, index);
}

static void count_bytes(struct pipeline *pipeline, struct batch *batch)
{
	size_t bytes = sizeof(*batch) + batch->maps.size;

	for (guint i = 0; i < batch->chunks->len; i++)
		bytes += chunk_of(batch, i)->size;
	pipeline->queued_bytes += bytes - batch->bytes;
	batch->bytes = bytes;
}

static void *drain(void *data)
{
	struct pipeline *pipeline = data;
	bool last = false;

	while (!last) {
		struct batch *batch = g_new0(struct batch, 1);

		wait_for_samples(pipeline);
		last = pipeline->ending;
		batch->last = last;
		batch->since = pipeline->since;
		batch->until = monotonic_now();
		ioctl(pipeline->control, STACKPROF_IOC_STATS, &batch->stats);
		batch->chunks = rings_read(pipeline->rings);
		batch->read_at = monotonic_now();
		pipeline->since = batch->until;
		count_bytes(pipeline, batch);
		g_async_queue_push(pipeline->to_fetch, batch);
	}
	return NULL;
}

/* A program can run and be overwritten while the finisher compiles one table. */
static void survey(struct pipeline *pipeline, struct chunk *chunk, GArray *sightings)
{
	const u8 *at = chunk->data, *const end = at + chunk->size;
	const struct stackprof_record *record;

	while ((record = record_next(&at, end))) {
		const struct stackprof_sighting *sighting = (const void *)record;

		if (likely(record->type == STACKPROF_RECORD_SAMPLE))
			continue;
		chunk->has_spills |= record->type == STACKPROF_RECORD_SPILL;
		if (record->type == STACKPROF_RECORD_OBJECT) {
			files_open_early(pipeline->files, sighting->id);
			g_array_append_val(sightings, sighting->id);
		}
	}
	if (chunk->has_spills &&
	    pipeline->queued_bytes > pipeline->max_queued_bytes / UNPACKED_PART)
		backlog_pack(pipeline->backlog, chunk);
}

static void *fetch(void *data)
{
	struct pipeline *pipeline = data;
	bool last = false;

	while (!last) {
		struct batch *batch = g_async_queue_pop(pipeline->to_fetch);

		batch->sightings = g_array_new(FALSE, FALSE, sizeof(u32));
		for (guint i = 0; i < batch->chunks->len; i++)
			survey(pipeline, chunk_of(batch, i), batch->sightings);
		ioctl(pipeline->control, STACKPROF_IOC_FLUSH);
		batch->maps = rings_read_maps(pipeline->rings);
		count_bytes(pipeline, batch);
		last = batch->last;
		g_async_queue_push(pipeline->to_unwind, batch);
	}
	return NULL;
}

static void finish_batch(struct pipeline *pipeline, struct batch *batch)
{
	/* Even at the end, since the user is told of a runtime that is not understood. */
	for (guint i = 0; !pipeline->abandoned && i < batch->sightings->len; i++)
		runtimes_load(pipeline->runtimes, g_array_index(batch->sightings, u32, i));
	/* After the last samples, the module has no more use for tables. */
	for (guint i = 0; !pipeline->ending && i < batch->sightings->len; i++)
		files_load_table(pipeline->files, g_array_index(batch->sightings, u32, i));
	unwinder_take_maps(pipeline->unwinder, &batch->maps);
	for (guint i = 0; !pipeline->abandoned && i < batch->chunks->len; i++) {
		backlog_unpack(pipeline->backlog, chunk_of(batch, i));
		if (chunk_of(batch, i)->has_spills)
			unwinder_finish(pipeline->unwinder, chunk_of(batch, i));
	}

	g_free(batch->maps.data);
	batch->maps = (struct chunk){};
	count_bytes(pipeline, batch);
}

static void *finish_spills(void *data)
{
	struct pipeline *pipeline = data;
	bool last = false;

	while (!last) {
		struct batch *batch = g_async_queue_pop(pipeline->to_unwind);

		finish_batch(pipeline, batch);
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
				struct runtimes *runtimes,
				const struct stackprof_settings *settings,
				int interval_ms, u64 since, GError **error)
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
	pipeline->runtimes = runtimes;
	pipeline->unwinder = unwinder_new(files, settings);
	pipeline->backlog = backlog_new();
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
	pipeline->named_until = batch->until;
	g_array_unref(batch->chunks);
	g_array_unref(batch->sightings);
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
	backlog_free(pipeline->backlog);
	close_events(pipeline);
	g_free(pipeline);
}
