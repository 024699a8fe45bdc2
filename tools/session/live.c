// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/session/live.h"
#include "tools/session/pipeline.h"
#include "tools/session/session.h"

/* Spills whose samples never come, as when tracing is switched off, must not pile up. */
#define MAX_WAITING_SPILLS	65536
#define TRIM_INTERVAL		NSEC_PER_SEC
/* Above the buffers of each round, and below the sections of a large file. */
#define OWN_MAPPING_BYTES	(2 << 20)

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
	const struct batch *batch;
	struct stackprof_stats stats;
	u64 alarm;
	u64 next_trim;
	atomic_ullong stopped_at;
	u64 nr_module_events;
	u64 nr_samples;
	bool finished;
	GError **error;
	GQueue resumed[EVENT_MAX_CPUS];
	u64 joined[STACKPROF_MAX_DEPTH];
};

static void keep_resumed(struct live *live, struct resumed_frames *rest)
{
	GQueue *resumed = &live->resumed[rest->cpu % EVENT_MAX_CPUS];

	g_queue_push_tail(resumed, rest);
	if (resumed->length > MAX_WAITING_SPILLS)
		g_free(g_queue_pop_head(resumed));
}

/* Older ones belong to samples that were lost. */
static struct resumed_frames *claim_resumed(GQueue *resumed, u32 seq)
{
	struct resumed_frames *rest;

	while ((rest = g_queue_peek_head(resumed)) && (s32)(rest->seq - seq) < 0)
		g_free(g_queue_pop_head(resumed));
	return rest && rest->seq == seq ? g_queue_pop_head(resumed) : NULL;
}

static void join_resumed(struct live *live, struct sample *sample, u32 seq)
{
	g_autofree struct resumed_frames *rest = claim_resumed(&live->resumed[sample->cpu], seq);
	struct stack_part *user = &sample->user;

	if (!rest || rest->kept > user->nr_frames)
		return;
	if (rest->kept + rest->nr_frames < user->nr_frames && rest->end != STACKPROF_END_ROOT)
		return;

	memcpy(live->joined, user->frames, rest->kept * sizeof(u64));
	memcpy(live->joined + rest->kept, rest->frames, rest->nr_frames * sizeof(u64));
	*user = (struct stack_part){ live->joined, rest->kept + rest->nr_frames, rest->end };
}

static inline bool pass_time(struct live *live, u64 now)
{
	return likely(now < live->alarm) ||
	       live->options.on_time(live->options.context, now, &live->alarm, live->error);
}

static bool on_sample(void *context, struct sample *sample, u32 seq)
{
	struct live *live = context;
	struct named_sample named;

	/* Another instance than the module's own may have any clock. */
	sample->taken_at = CLAMP(sample->time, live->batch->since, live->batch->read_at);
	if (!pass_time(live, sample->taken_at))
		return false;

	if (sample->flags & STACKPROF_SAMPLE_SPILLED)
		join_resumed(live, sample, seq);
	catalog_name(live->catalog, sample, &named);
	live->nr_samples++;
	return live->options.take(live->options.context, &named, live->error);
}

static void on_module(void *context, const char *name, u64 start, u64 size)
{
	struct stackprof_stats stats = {};
	struct live *live = context;

	symbolizer_module_event(live->symbolizer, name, start, size);
	ioctl(live->control, STACKPROF_IOC_STATS, &stats);
	if (++live->nr_module_events >= stats.module_events)
		symbolizer_confirm_modules(live->symbolizer);
	catalog_forget_kernel(live->catalog);
}

/* With one arena and a fixed threshold, what is freed can go back to the system. */
static void keep_heap_small(void)
{
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
	mallopt(M_TRIM_THRESHOLD, 2 * OWN_MAPPING_BYTES);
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
	keep_heap_small();
	live->options = *options;
	live->alarm = options->on_time ? 0 : UINT64_MAX;
	live->stopped_at = UINT64_MAX;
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
		.forget_object = files_forget_object,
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
	const u64 since = monotonic_now();

	/* Buffers would use little of a huge page. COMMAND is forked already. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (cpu >= 0)
		request.cpus = g_array_append_val(one_cpu, cpu);
	if (!request_start(&request, live->control, &live->settings, error))
		return false;

	symbolizer_trim(live->symbolizer, since);
	metadata_set_source(metadata, &live->settings);
	live->pipeline = pipeline_start(live->control, live->rings, live->files, &live->settings,
					live->options.interval_ms, since, error);
	return live->pipeline;
}

int live_fd(const struct live *live)
{
	return pipeline_fd(live->pipeline);
}

static bool take_samples(struct live *live, const struct batch *batch)
{
	if (symbolizer_jit_changed(live->symbolizer))
		catalog_refresh_jit(live->catalog);
	if (symbolizer_kernel_changed(live->symbolizer))
		catalog_forget_kernel(live->catalog);

	live->batch = batch;
	if (!pages_decode(live->decoder, rings_formats(live->rings),
			  (const struct cpu_pages *)batch->pages->data, batch->pages->len))
		return false;
	live->stats = batch->stats;

	if (batch->until >= live->next_trim && !batch->last) {
		symbolizer_trim(live->symbolizer, batch->until);
		malloc_trim(0);
		live->next_trim = batch->until + TRIM_INTERVAL;
	}
	return batch->until >= live->stopped_at || pass_time(live, batch->until);
}

static bool take_batch(struct live *live, struct batch *batch, GError **error)
{
	struct resumed_frames *rest;
	bool more;

	while ((rest = g_queue_pop_head(&batch->resumed)))
		keep_resumed(live, rest);

	live->error = error;
	more = !batch->pages || take_samples(live, batch);
	pipeline_release(live->pipeline, batch);
	return more;
}

bool live_take(struct live *live, GError **error)
{
	struct batch *batch = pipeline_next(live->pipeline, false);

	return !batch || take_batch(live, batch, error);
}

void live_stop(struct live *live)
{
	live->stopped_at = monotonic_now();
	ioctl(live->control, STACKPROF_IOC_STOP);
	pipeline_end(live->pipeline);
}

bool live_take_all(struct live *live, GError **error)
{
	struct batch *batch;

	while ((batch = pipeline_next(live->pipeline, true)))
		if (!take_batch(live, batch, error))
			return false;
	live->finished = true;
	return true;
}

struct losses live_losses(const struct live *live)
{
	struct stackprof_stats stats = live->stats;

	/* The module cannot see what a filter dropped, or another reader took. */
	if (live->finished && stats.taken >= live->nr_samples)
		stats.lost = stats.taken - live->nr_samples;
	return (struct losses){ stats.lost, stats.throttled };
}

struct catalog *live_catalog(struct live *live)
{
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
		g_queue_clear_full(&live->resumed[cpu], g_free);
	g_free(live);
}
