// SPDX-License-Identifier: GPL-2.0
/* Names the samples of a trace, once a first reading has found its files and modules. */
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/base/untrusted.h"
#include "tools/input/decoded.h"
#include "tools/input/objects.h"
#include "tools/model/catalog.h"

#define UNKNOWN		"unknown"
#define HASH_FACTOR	0x9e3779b97f4a7c15ULL

struct cpu_state {
	bool seen;
	u32 next_seq;
};

/**
 * struct replay - a trace being read
 * @input: where it is from, and where its samples go
 * @trace: the records
 * @objects: every file that was announced
 * @last_loads: for each name of a module, its last record
 * @symbolizer: for @catalog
 * @catalog: belongs to @input
 * @warnings: so far
 * @stats: the module's own counts, where they were saved
 * @nr_records: of samples, with duplicates
 * @first_buffer: where the first of them is from
 * @seen: from fingerprint to buffer plus one; NULL while all are from one buffer
 * @other_source: the current run is of another event than the chosen one
 * @nr_left_out: samples of such runs
 * @nr_samples: passed on
 * @cpus: indexed by CPU
 */
struct replay {
	struct input *input;
	struct decoded_trace trace;
	struct objects *objects;
	GHashTable *last_loads;
	struct symbolizer *symbolizer;
	struct catalog *catalog;
	GString *warnings;
	struct stackprof_counts stats;
	u64 nr_records;
	u32 first_buffer;
	GHashTable *seen;
	bool other_source;
	u64 nr_left_out;
	u64 nr_samples;
	struct cpu_state cpus[EVENT_MAX_CPUS];
};

static void warn(struct replay *replay, const char *text)
{
	if (text)
		g_string_append_printf(replay->warnings, "%s%s", replay->warnings->len ? "; " : "",
				       text);
}

static void survey_sample(struct replay *replay, const struct decoded_sample *head)
{
	if (!replay->nr_records++)
		replay->first_buffer = head->buffer;
	if (head->buffer != replay->first_buffer && !replay->seen)
		replay->seen = g_hash_table_new(NULL, NULL);
}

/* The trace events do not give units. */
static void add_event(struct metadata *metadata, const struct trace_run *run)
{
	struct stackprof_event event = { run->period, run->frequency, STACKPROF_UNIT_EVENTS };

	g_strlcpy(event.name, run->event, sizeof(event.name));
	if (!strcmp(run->event, "cpu-clock") || !strcmp(run->event, "timer"))
		event.unit = STACKPROF_UNIT_RUNNING_NS;
	else if (!strcmp(run->event, EVENT_OFF_CPU))
		event.unit = STACKPROF_UNIT_WAITING_NS;
	else if (!strcmp(run->event, EVENT_CALLS))
		event.unit = STACKPROF_UNIT_CALLS;
	metadata_add_source(metadata, &event);
	metadata->events[metadata->nr_events - 1].misses_blocked =
		event.unit == STACKPROF_UNIT_WAITING_NS;
}

static bool survey_run(struct replay *replay, const struct trace_run *run, GError **error)
{
	struct input *input = replay->input;

	if (run->version != STACKPROF_TRACE_VERSION)
		return fail(error, "%s has interface version %u; this tool reads version %u",
			    input->path, run->version, STACKPROF_TRACE_VERSION);
	for (u32 i = 0; i < input->metadata.nr_events; i++)
		if (!strcmp(input->metadata.events[i].name, run->event))
			return true;
	if (input->metadata.nr_events < MAX_EVENTS)
		add_event(&input->metadata, run);
	return true;
}

static void set_note(struct metadata *metadata, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, " ", 2);

	if (parts[0] && parts[1])
		metadata_set(metadata, parts[0], parts[1]);
}

static bool survey(struct replay *replay, const struct decoded_record *record, GError **error)
{
	const struct decoded_module *module = record->data;

	switch (record->type) {
	case DECODED_SAMPLE:
		survey_sample(replay, record->data);
		break;
	case DECODED_OBJECT:
		objects_add(replay->objects, record->data, record->size);
		break;
	case DECODED_BUILD_ID:
		objects_add_build_id(replay->objects, record->data);
		break;
	case DECODED_MODULE:
		/* The symbols were saved last, so they do not tell what was here before. */
		symbolizer_module_event(replay->symbolizer, UNKNOWN, module->start, module->size);
		g_hash_table_insert(replay->last_loads, (void *)module->name, (void *)module);
		break;
	case DECODED_RUN:
		return survey_run(replay, record->data, error);
	case DECODED_STATS:
		memcpy(&replay->stats, record->data, sizeof(replay->stats));
		break;
	case DECODED_NOTE:
		set_note(&replay->input->metadata, record->data);
		break;
	case DECODED_WARNING:
		warn(replay, record->data);
		break;
	case DECODED_ERROR:
		return fail(error, "%s: %s", replay->input->path, (const char *)record->data);
	}
	return true;
}

static bool survey_all(struct replay *replay, GError **error)
{
	struct input *input = replay->input;
	struct decoded_record record = {};
	int chosen;

	while (decoded_next(&replay->trace, &record))
		if (!survey(replay, &record, error))
			return false;

	if (!replay->trace.complete && !replay->nr_records)
		return fail(error, "%s is damaged, and no sample can be read", input->path);
	if (!replay->trace.complete)
		warn(replay, "the file is damaged, and only its first samples can be read");
	if (!input->metadata.nr_events) {
		add_event(&input->metadata, &(struct trace_run){ .event = UNKNOWN });
		warn(replay, replay->nr_records ? "no stackprof_run event tells what was sampled" :
						  "it has no samples; was sampling on?");
	}
	/* Its runs came one after another, so their events are not shown together. */
	input->one_event = true;
	if (!input_choose_event(input, &chosen, error))
		return false;
	replay->other_source = chosen;
	return true;
}

static u64 mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * HASH_FACTOR;
	return hash ^ hash >> 32;
}

/* Each buffer stamps its copy with a time of its own, so that is no part of the fingerprint. */
static bool is_duplicate(struct replay *replay, const struct decoded_sample *head)
{
	const struct sample *sample = &head->sample;
	u64 hash = mix(mix(0, (u64)sample->cpu << 32 | head->seq), sample->tid);
	u32 first;

	hash = mix(hash, sample->weight);
	for (u32 i = 0; i < sample->kernel.nr_frames + sample->user.nr_frames; i++)
		hash = mix(hash, head->frames[i]);

	first = GPOINTER_TO_UINT(g_hash_table_lookup(replay->seen, GSIZE_TO_POINTER(hash)));
	if (!first)
		g_hash_table_insert(replay->seen, GSIZE_TO_POINTER(hash),
				    GUINT_TO_POINTER(head->buffer + 1));
	return first && first != head->buffer + 1;
}

/* A trace may begin in the middle of a run, and the numbers start again with each run. */
static u32 count_gap(struct cpu_state *cpu, u32 seq)
{
	const s32 gap = cpu->seen ? (s32)(seq - cpu->next_seq) : 0;

	*cpu = (struct cpu_state){ true, seq + 1 };
	return MAX(gap, 0);
}

static bool play_sample(struct replay *replay, const struct decoded_sample *head, GError **error)
{
	struct input *input = replay->input;
	struct sample sample = head->sample;
	struct named_sample named;
	u32 gap;

	if (replay->seen && is_duplicate(replay, head))
		return true;
	gap = count_gap(&replay->cpus[sample.cpu], head->seq);
	if (replay->other_source) {
		replay->nr_left_out++;
		return true;
	}

	input->losses->lost += gap;
	replay->nr_samples++;
	sample.event = 0;
	sample.kernel.frames = head->frames;
	sample.user.frames = head->frames + sample.kernel.nr_frames;
	catalog_name(replay->catalog, &sample, &named);
	return input->take(input->context, &named, error);
}

/* The saved symbols are those of a module's last load, and an earlier one may be another build. */
static void play_module(struct replay *replay, const struct decoded_module *module)
{
	const bool is_last = g_hash_table_lookup(replay->last_loads, module->name) == module;

	symbolizer_module_event(replay->symbolizer, is_last ? module->name : UNKNOWN, module->start,
				module->size);
	catalog_forget_kernel(replay->catalog);
}

static bool play_all(struct replay *replay, GError **error)
{
	const size_t total = g_mapped_file_get_length(replay->trace.records);
	const char *event = replay->input->metadata.events->name;
	struct decoded_record record = {};

	while (decoded_next(&replay->trace, &record)) {
		const struct trace_run *run = record.data;

		if (record.type == DECODED_SAMPLE && !play_sample(replay, record.data, error))
			return false;
		if (record.type == DECODED_RUN)
			replay->other_source = strcmp(run->event, event) != 0;
		if (record.type == DECODED_MODULE)
			play_module(replay, record.data);
		input_progress(replay->input, record.next, total);
	}
	return true;
}

static void finish(struct replay *replay)
{
	g_autofree char *missing = objects_describe_missing(replay->objects);
	const struct stackprof_counts *stats = &replay->stats;
	const u64 taken = stats->samples + stats->lost;
	struct input *input = replay->input;

	if (replay->nr_left_out && !input->event) {
		warn(replay, "samples of other events than the first were left out");
	} else if (!replay->nr_left_out) {
		/* What a full ring dropped at the end of a run leaves no gap. */
		input->losses->lost = MAX(input->losses->lost, stats->lost);
		if (taken > replay->nr_samples + input->losses->lost)
			input->losses->lost = taken - replay->nr_samples;
		input->losses->throttled = stats->throttled;
	}
	warn(replay, missing);
	if (replay->warnings->len)
		input->warning = g_strdup_printf("%s: %s", input->path, replay->warnings->str);
}

static void free_catalog(void *catalog)
{
	catalog_free(catalog);
}

static bool replay_trace(struct replay *replay, GError **error)
{
	g_autofree char *kallsyms = g_strdup_printf("/proc/self/fd/%d", replay->trace.kallsyms);
	struct input *input = replay->input;
	bool done;

	replay->objects = objects_new(input->sysroot);
	replay->last_loads = g_hash_table_new(g_str_hash, g_str_equal);
	replay->warnings = g_string_new(NULL);
	replay->symbolizer = symbolizer_new(&(struct symbolizer_options){
		.open_object = objects_open,
		.is_doubtful = objects_is_doubtful,
		.context = replay->objects,
		.sysroot = input->sysroot,
		.kallsyms = kallsyms,
	});
	replay->catalog = catalog_new(locate_by_symbolizer, replay->symbolizer);
	input->names = replay->catalog;
	input->free_names = free_catalog;

	done = survey_all(replay, error) && play_all(replay, error);
	if (done)
		finish(replay);

	symbolizer_free(replay->symbolizer);
	objects_free(replay->objects);
	g_hash_table_unref(replay->last_loads);
	g_string_free(replay->warnings, TRUE);
	g_clear_pointer(&replay->seen, g_hash_table_unref);
	return done;
}

bool decoded_replay(struct input *input, extract_fn extract, GError **error)
{
	const int root = untrusted_folder(input->sysroot, "/");
	struct replay *replay;
	bool done;

	if (root < 0 && input->sysroot)
		return fail_errno(error, "cannot open the sysroot %s", input->sysroot);
	if (root >= 0)
		close(root);

	replay = g_new0(struct replay, 1);
	replay->input = input;
	done = decoded_make(&replay->trace, input, extract, error) && replay_trace(replay, error);
	decoded_clear(&replay->trace);
	g_free(replay);
	return done;
}
