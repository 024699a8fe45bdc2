// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/stream/live.h"
#include "lib/stream/pipeline.h"
#include "lib/stream/session.h"

/* Tails whose samples never come, as when tracing is switched off, must not pile up. */
#define MAX_WAITING_TAILS	65536

struct live {
	struct live_options options;
	const struct request *request;
	int control;
	struct stackprof_settings settings;
	struct rings *rings;
	struct event_decoder *decoder;
	struct files *files;
	struct symbolizer *symbolizer;
	struct catalog *catalog;
	struct pipeline *pipeline;
	u64 nr_samples;
	bool finished;
	GError **error;
	GQueue tails[EVENT_MAX_CPUS];
	u64 joined[STACKPROF_MAX_DEPTH];
};

static void keep_tail(struct live *live, struct tail *tail)
{
	GQueue *tails = &live->tails[tail->cpu % EVENT_MAX_CPUS];

	g_queue_push_tail(tails, tail);
	if (tails->length > MAX_WAITING_TAILS)
		g_free(g_queue_pop_head(tails));
}

/* Older tails belong to samples that were lost. */
static struct tail *claim_tail(GQueue *tails, u32 seq)
{
	struct tail *tail;

	while ((tail = g_queue_peek_head(tails)) && (s32)(tail->seq - seq) < 0)
		g_free(g_queue_pop_head(tails));
	return tail && tail->seq == seq ? g_queue_pop_head(tails) : NULL;
}

static void join_tail(struct live *live, struct sample *sample, u32 seq)
{
	g_autofree struct tail *tail = claim_tail(&live->tails[sample->cpu], seq);
	struct stack_part *user = &sample->user;

	if (!tail || tail->kept > user->nr_frames)
		return;
	if (tail->kept + tail->nr_frames < user->nr_frames && tail->end != STACKPROF_END_ROOT)
		return;

	memcpy(live->joined, user->frames, tail->kept * sizeof(u64));
	memcpy(live->joined + tail->kept, tail->frames, tail->nr_frames * sizeof(u64));
	*user = (struct stack_part){ live->joined, tail->kept + tail->nr_frames, tail->end };
}

static bool on_sample(void *context, struct sample *sample, u32 seq)
{
	struct live *live = context;
	struct named_sample named;

	if (sample->flags & STACKPROF_SAMPLE_SPILLED)
		join_tail(live, sample, seq);
	catalog_name(live->catalog, sample, &named);
	live->nr_samples++;
	return live->options.take(live->options.context, &named, live->error);
}

static void on_module(void *context, const char *name, u64 start, u64 size)
{
	struct live *live = context;

	symbolizer_module_loaded(live->symbolizer, name, start, size);
	catalog_forget_kernel(live->catalog);
}

/* There is a descriptor for each CPU and for each file in use. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

struct live *live_open(const struct live_options *options, const struct request *request,
		       GError **error)
{
	struct live *live = g_new0(struct live, 1);
	const struct event_handlers handlers = {
		.sample = on_sample,
		.module = on_module,
		.context = live,
	};

	allow_many_files();
	live->options = *options;
	live->request = request;
	live->control = session_attach(options->join ? STACKPROF_ATTACH_JOIN : 0,
				       !request->no_spill && !request->functions, &live->settings,
				       error);
	if (live->control >= 0)
		live->rings = rings_open(options->path, error);
	if (live->rings)
		live->decoder = events_new(rings_formats(live->rings), &handlers, error);
	if (!live->decoder) {
		live_close(live);
		return NULL;
	}

	live->files = files_new(live->control);
	live->symbolizer = symbolizer_new(&(struct symbolizer_options){
		.open_object = files_open_object,
		.context = live->files,
		.kallsyms = "/proc/kallsyms",
		.live = true,
	});
	live->catalog = catalog_new(locate_by_symbolizer, live->symbolizer);
	return live;
}

void live_preload(struct live *live, const char *path)
{
	files_preload(live->files, path);
}

bool live_start(struct live *live, struct metadata *metadata, GError **error)
{
	g_autoptr(GArray) one_cpu = g_array_new(FALSE, FALSE, sizeof(u32));
	const int cpu = rings_only_cpu(live->rings);
	struct request request = *live->request;

	/* Buffers would use little of a huge page. COMMAND is forked already. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (cpu >= 0)
		request.cpus = g_array_append_val(one_cpu, cpu);
	if (!request_start(&request, live->control, &live->settings, error))
		return false;

	describe_source(&live->settings, metadata);
	live->pipeline = pipeline_start(live->control, live->rings, live->files, &live->settings,
					live->options.interval_ms, error);
	return live->pipeline;
}

int live_fd(const struct live *live)
{
	return pipeline_fd(live->pipeline);
}

static bool take_batch(struct live *live, struct batch *batch, GError **error)
{
	struct tail *tail;
	bool more;

	while ((tail = g_queue_pop_head(&batch->tails)))
		keep_tail(live, tail);

	live->error = error;
	more = pages_decode(live->decoder, rings_formats(live->rings),
			    (const struct cpu_pages *)batch->pages->data, batch->pages->len);
	pipeline_release(live->pipeline, batch);
	return more;
}

bool live_take(struct live *live, GError **error)
{
	struct batch *batch = pipeline_next(live->pipeline, false);

	return !batch || take_batch(live, batch, error);
}

bool live_finish(struct live *live, GError **error)
{
	struct batch *batch;

	ioctl(live->control, STACKPROF_IOC_STOP);
	pipeline_end(live->pipeline);
	while ((batch = pipeline_next(live->pipeline, true)))
		if (!take_batch(live, batch, error))
			return false;
	live->finished = true;
	return true;
}

struct losses live_losses(const struct live *live)
{
	struct stackprof_stats stats = {};

	ioctl(live->control, STACKPROF_IOC_STATS, &stats);
	/* The module cannot see what a filter dropped, or another reader took. */
	if (live->finished && stats.taken >= live->nr_samples)
		stats.lost = stats.taken - live->nr_samples;
	return (struct losses){ stats.lost, stats.throttled };
}

struct catalog *live_catalog(struct live *live)
{
	if (symbolizer_jit_changed(live->symbolizer))
		catalog_rename_jit(live->catalog);
	return live->catalog;
}

void live_close(struct live *live)
{
	if (!live)
		return;

	if (live->pipeline)
		ioctl(live->control, STACKPROF_IOC_STOP);
	pipeline_free(live->pipeline);
	if (live->catalog) {
		catalog_free(live->catalog);
		symbolizer_free(live->symbolizer);
	}
	files_free(live->files);
	events_free(live->decoder);
	/* Closing the session may resume a run, which needs the events as it left them. */
	rings_close(live->rings);
	if (live->control >= 0)
		close(live->control);
	for (size_t cpu = 0; cpu < EVENT_MAX_CPUS; cpu++)
		g_queue_clear_full(&live->tails[cpu], g_free);
	g_free(live);
}
