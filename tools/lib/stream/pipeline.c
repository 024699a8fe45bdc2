// SPDX-License-Identifier: GPL-2.0
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/error.h"
#include "lib/stream/pipeline.h"

/* Past this much backlog we stop reading, and the module counts what does not fit. */
#define MAX_QUEUED_BYTES	(512U << 20)
#define MIN_ROUND_USEC		1000
#define BACKLOG_PAUSE_USEC	20000

struct pipeline {
	int control;
	struct rings *rings;
	struct files *files;
	struct unwinder *unwinder;
	int interval_ms;
	int end_event;
	int ready_event;
	atomic_bool ending;
	atomic_bool abandoned;
	atomic_size_t queued_bytes;
	bool ended;
	GAsyncQueue *to_unwind;
	GAsyncQueue *ready;
	GThread *drainer;
	GThread *finisher;
};

static void wait_for_data(struct pipeline *pipeline)
{
	g_autoptr(GArray) pollfds = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
	const struct pollfd own[] = {
		{ pipeline->end_event, POLLIN },
		{ pipeline->control, POLLIN },
	};

	g_array_append_vals(pollfds, own, ARRAY_SIZE(own));
	rings_add_pollfds(pipeline->rings, pollfds);
	poll((struct pollfd *)pollfds->data, pollfds->len, pipeline->interval_ms);
}

/* A program can run and be overwritten while the finisher compiles one table. */
static void keep_wanted_files(struct pipeline *pipeline, GBytes *records)
{
	const struct stackprof_record *record;
	size_t offset = 0;

	while ((record = records_next(records, &offset)))
		if (record->type == STACKPROF_RECORD_WANTED)
			files_keep_early(pipeline->files,
					 ((const struct stackprof_wanted *)record)->id);
}

/* In this order, the spill of every sample in the batch has been read too. */
static struct batch *read_batch(struct pipeline *pipeline)
{
	struct batch *batch = g_new0(struct batch, 1);
	GSList *records;

	batch->pages = rings_read(pipeline->rings);
	for (guint i = 0; i < batch->pages->len; i++)
		batch->bytes += g_array_index(batch->pages, struct cpu_pages, i).size;
	batch->records = records_read(pipeline->control, &batch->bytes);
	for (records = batch->records; records; records = records->next)
		keep_wanted_files(pipeline, records->data);
	pipeline->queued_bytes += batch->bytes;
	return batch;
}

static void *drain(void *data)
{
	struct pipeline *pipeline = data;
	bool last = false;

	while (!last) {
		const s64 began = g_get_monotonic_time();
		struct batch *batch;
		bool ending;

		wait_for_data(pipeline);
		ending = pipeline->ending;
		if (!ending && g_get_monotonic_time() - began < MIN_ROUND_USEC)
			g_usleep(MIN_ROUND_USEC);
		while (pipeline->queued_bytes > MAX_QUEUED_BYTES)
			g_usleep(BACKLOG_PAUSE_USEC);

		batch = read_batch(pipeline);
		last = ending && (!batch->bytes || pipeline->abandoned);
		batch->last = last;
		if (batch->bytes || last)
			g_async_queue_push(pipeline->to_unwind, batch);
		else
			pipeline_release(pipeline, batch);
	}
	return NULL;
}

static void take_records(struct pipeline *pipeline, struct batch *batch, GBytes *records)
{
	const struct stackprof_record *record;
	size_t offset = 0;

	while (!pipeline->abandoned && (record = records_next(records, &offset))) {
		struct tail *tail = unwinder_take(pipeline->unwinder, record);

		if (tail)
			g_queue_push_tail(&batch->tails, tail);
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
		files_settle(pipeline->files);

		last = batch->last;
		g_async_queue_push(pipeline->ready, batch);
		eventfd_write(pipeline->ready_event, 1);
	}
	return NULL;
}

struct pipeline *pipeline_start(int control, struct rings *rings, struct files *files,
				const struct stackprof_settings *settings, int interval_ms,
				GError **error)
{
	struct pipeline *pipeline = g_new0(struct pipeline, 1);

	pipeline->end_event = eventfd(0, EFD_CLOEXEC);
	pipeline->ready_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
	if (pipeline->end_event < 0 || pipeline->ready_event < 0) {
		fail_errno(error, "cannot create an eventfd");
		close(pipeline->end_event);
		g_free(pipeline);
		return NULL;
	}
	pipeline->control = control;
	pipeline->rings = rings;
	pipeline->files = files;
	pipeline->unwinder = unwinder_new(files, settings);
	pipeline->interval_ms = interval_ms;
	pipeline->to_unwind = g_async_queue_new();
	pipeline->ready = g_async_queue_new();
	pipeline->finisher = g_thread_new("stackprof-walk", finish_spills, pipeline);
	pipeline->drainer = g_thread_new("stackprof-read", drain, pipeline);
	return pipeline;
}

int pipeline_fd(const struct pipeline *pipeline)
{
	return pipeline->ready_event;
}

struct batch *pipeline_next(struct pipeline *pipeline, bool wait)
{
	struct batch *batch;
	eventfd_t one;

	if (pipeline->ended || (!wait && eventfd_read(pipeline->ready_event, &one)))
		return NULL;
	batch = g_async_queue_pop(pipeline->ready);
	pipeline->ended = batch->last;
	return batch;
}

void pipeline_release(struct pipeline *pipeline, struct batch *batch)
{
	pipeline->queued_bytes -= batch->bytes;
	g_array_unref(batch->pages);
	g_queue_clear_full(&batch->tails, g_free);
	g_free(batch);
}

void pipeline_end(struct pipeline *pipeline)
{
	pipeline->ending = true;
	eventfd_write(pipeline->end_event, 1);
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
	g_thread_join(pipeline->finisher);
	g_async_queue_unref(pipeline->to_unwind);
	g_async_queue_unref(pipeline->ready);
	unwinder_free(pipeline->unwinder);
	close(pipeline->end_event);
	close(pipeline->ready_event);
	g_free(pipeline);
}
