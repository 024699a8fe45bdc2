// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/session/allocators.h"
#include "tools/session/chore.h"
#include "tools/session/events.h"
#include "tools/session/live.h"
#include "tools/session/pipeline.h"
#include "tools/session/probes.h"
#include "tools/session/reader.h"

#define TRIM_INTERVAL		NSEC_PER_SEC
#define SWEEP_INTERVAL		NSEC_PER_SEC
#define ALLOCATORS_INTERVAL	(50 * NSEC_PER_MSEC)
/* Wall time is two events of the module's: the clock, and the waits. */
#define NR_WALL_EVENTS		2
/* Above the buffers of each round, and below the sections of a large file. */
#define OWN_MAPPING_BYTES	(2 << 20)

struct live {
	struct live_options options;
	const struct request *request;
	int control;
	struct stackprof_attach attach;
	struct rings *rings;
	struct reader *reader;
	struct files *files;
	struct runtimes *runtimes;
	struct definitions *definitions;
	struct symbolizer *symbolizer;
	struct catalog *catalog;
	struct pipeline *pipeline;
	struct allocators *allocators;
	struct chore *searcher;
	struct chore *sweeper;
	bool is_wall;
	const struct batch *batch;
	struct stackprof_stats stats;
	u64 alarm;
	u64 next_trim;
	atomic_ullong stopped_at;
	u32 generation;
	u64 nr_samples[MAX_EVENTS];
	bool finished;
	GError **error;
};

static inline bool pass_time(struct live *live, u64 now)
{
	return likely(now < live->alarm) ||
	       live->options.on_time(live->options.context, now, &live->alarm, live->error);
}

static bool on_sample(void *context, struct read_sample *read)
{
	struct sample *sample = &read->sample;
	struct live *live = context;
	struct named_sample named;

	/* In a time namespace, our clock is not the module's. */
	sample->taken_at = CLAMP(sample->time, live->batch->since, live->batch->read_at);
	if (!pass_time(live, sample->taken_at))
		return false;

	if (unlikely(read->generation != live->generation) && sample->kernel.nr_frames) {
		live->generation = read->generation;
		catalog_forget_kernel(live->catalog);
	}
	live->nr_samples[sample->event]++;
	if (unlikely(live->is_wall))
		sample->event = 0;
	catalog_recall(live->catalog, sample, read->stack, &read->thread, &named);
	return live->options.take(live->options.context, &named, live->error);
}

static void find_symbol(void *context, struct stackprof_symbol *symbol)
{
	const struct live *live = context;

	symbol->generation = live->generation;
	ioctl(live->control, STACKPROF_IOC_SYMBOL, symbol);
}

static const struct location *locate(void *context, u64 frame, bool kernel, u32 pid)
{
	const struct live *live = context;

	if (!kernel && stackprof_frame_method(frame) == STACKPROF_LANGUAGE)
		return definitions_locate(live->definitions, frame);
	return locate_by_symbolizer(live->symbolizer, frame, kernel, pid);
}

static bool read_object(void *files, u32 id, u32 pid, u32 offset, void *to, size_t size)
{
	return files_read(files, id, pid, offset, to, size);
}

/* With one arena and a fixed threshold, what is freed can go back to the system. */
static void keep_heap_small(void)
{
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
	mallopt(M_TRIM_THRESHOLD, 2 * OWN_MAPPING_BYTES);
}

/* There is a descriptor for each file in use. */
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

	allow_many_files();
	keep_heap_small();
	live->options = *options;
	live->alarm = options->on_time ? 0 : UINT64_MAX;
	live->stopped_at = UINT64_MAX;
	live->request = request;
	live->control = request_attach(request, &live->attach, error);
	if (live->control >= 0)
		live->rings = rings_map(live->control, live->attach.nr_cpus, error);
	if (!live->rings) {
		live_close(live);
		return NULL;
	}

	live->files = files_new(live->control);
	live->runtimes = runtimes_new(live->control, live->files);
	live->definitions = definitions_new(live->attach.nr_cpus, read_object, live->files);
	live->symbolizer = symbolizer_new(&(struct symbolizer_options){
		.open_object = files_open_object,
		.forget_object = files_forget_object,
		.context = live->files,
		.kallsyms = "/proc/kallsyms",
		.find_symbol = find_symbol,
		.symbol_context = live,
		.live = true,
	});
	live->catalog = catalog_new(locate, live);
	return live;
}

void live_preload(struct live *live, const char *path)
{
	runtimes_preload_program(live->runtimes, path);
}

static void sweep(void *data)
{
	ioctl(((const struct live *)data)->control, STACKPROF_IOC_SWEEP);
}

static void search_allocators(void *allocators)
{
	allocators_look_again(allocators);
}

static bool add_uprobes(struct live *live, u32 index, const char *event, GError **error)
{
	const char *symbol;
	struct probed_file *file = probes_open_file(event, live->request, &symbol, error);
	bool added;

	if (!file)
		return false;
	runtimes_preload_file(live->runtimes, file->elf->fd, file->elf->name);
	added = probes_add_in_file(live->control, index, file, symbol, error);
	probed_file_close(file);
	return added;
}

static bool add_probes_in_files(struct live *live, const struct metadata *metadata, GError **error)
{
	for (u32 i = 0; i < metadata->nr_events; i++)
		if (g_str_has_prefix(metadata->events[i].name, UPROBE_PREFIX) &&
		    !add_uprobes(live, i, metadata->events[i].name, error))
			return false;
	if (!live->request->alloc)
		return true;
	live->allocators = allocators_start(live->control, live->request, error);
	return live->allocators;
}

bool live_start(struct live *live, struct metadata *metadata, GError **error)
{
	const struct request *request = live->request;
	u64 since;

	if (!request->functions && !request->command)
		runtimes_preload_processes(live->runtimes, request->pids);
	if (events_have_probes(request))
		runtimes_preload_all(live->runtimes, request->program, request->pids);
	since = monotonic_now();
	/* Buffers would use little of a huge page. COMMAND is forked already. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (!request_start(request, live->control, &live->attach, metadata, error) ||
	    !add_probes_in_files(live, metadata, error))
		return false;

	symbolizer_trim(live->symbolizer, since);
	live->is_wall = request->wall;
	live->reader = reader_new(&live->attach, live->is_wall ? NR_WALL_EVENTS :
				  metadata->nr_events,
				  live->definitions, on_sample, live);
	live->pipeline = pipeline_start(live->control, live->rings, live->files, live->runtimes,
					&live->attach.settings, live->options.interval_ms, since,
					error);
	if (events_have_waits(request))
		live->sweeper = chore_start("stackprof-sweep", sweep, live, SWEEP_INTERVAL);
	if (live->allocators)
		live->searcher = chore_start("stackprof-alloc", search_allocators, live->allocators,
					     ALLOCATORS_INTERVAL);
	return live->pipeline;
}

void live_split_waits(struct live *live, u64 first, u64 period)
{
	if (live->sweeper)
		chore_add_deadlines(live->sweeper, first, period);
}

u64 live_split_time(struct live *live, u64 time)
{
	return live->sweeper ? chore_done_at(live->sweeper, time) : time;
}

int live_fd(const struct live *live)
{
	return pipeline_fd(live->pipeline);
}

static void show_to_allocators(struct live *live, u32 id)
{
	struct stackprof_object object = { .id = id };
	const int fd = files_dup(live->files, &object);

	if (fd < 0)
		return;
	allocators_look_at(live->allocators, &object, fd);
	close(fd);
}

static bool take_samples(struct live *live, const struct batch *batch)
{
	for (guint i = 0; live->allocators && i < batch->sightings->len; i++)
		show_to_allocators(live, g_array_index(batch->sightings, u32, i));
	if (symbolizer_jit_changed(live->symbolizer))
		catalog_refresh_jit(live->catalog);
	if (symbolizer_kernel_changed(live->symbolizer))
		catalog_forget_kernel(live->catalog);

	live->batch = batch;
	if (!reader_read(live->reader, (const void *)batch->chunks->data, batch->chunks->len))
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
	bool more;

	live->error = error;
	more = take_samples(live, batch);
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
	chore_stop(live->sweeper);
	if (live->sweeper)
		sweep(live);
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

struct losses live_losses(const struct live *live, u32 event)
{
	struct losses losses = {};

	for (u32 i = event; i < (live->is_wall ? NR_WALL_EVENTS : event + 1); i++) {
		const struct stackprof_counts *counts = &live->stats.events[i];
		const u64 unread = counts->samples - MIN(counts->samples, live->nr_samples[i]);

		losses.lost += counts->lost + (live->finished ? unread : 0);
		losses.throttled += counts->throttled;
	}
	return losses;
}

struct catalog *live_catalog(struct live *live)
{
	return live->catalog;
}

void live_close(struct live *live)
{
	if (!live)
		return;

	chore_free(live->searcher);
	chore_free(live->sweeper);
	allocators_free(live->allocators);
	if (live->pipeline)
		ioctl(live->control, STACKPROF_IOC_STOP);
	pipeline_free(live->pipeline);
	if (live->catalog) {
		catalog_free(live->catalog);
		symbolizer_free(live->symbolizer);
	}
	definitions_free(live->definitions);
	runtimes_free(live->runtimes);
	files_free(live->files);
	reader_free(live->reader);
	rings_unmap(live->rings);
	if (live->control >= 0)
		close(live->control);
	g_free(live);
}
