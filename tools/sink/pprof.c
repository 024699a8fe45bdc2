// SPDX-License-Identifier: GPL-2.0
/*
 * The gzipped protocol buffer that pprof reads. Each sample is packed as soon as it is added,
 * since a large profile's would take several times the memory as structures.
 */
#include "tools/sink/format.h"
#include "tools/sink/groups.h"
#include "tools/sink/message.h"
#include "tools/sink/numbering.h"
#include "tools/sink/pprof.h"
#include "tools/sink/pprof.pb-c.h"
#include "tools/sink/quantity.h"

struct label_list {
	Pprof__Label **labels;
	size_t count;
};

/**
 * struct pprof - a profile in the making
 * @options: the caller's
 * @out: the samples so far
 * @numbering: what they refer to
 * @label_lists: by thread and event
 * @comments: of s64, numbers of strings
 * @has_counts: value 0 of a sample is a count of samples
 * @columns: by event, which of a sample's values is its weight
 */
struct pprof {
	const struct pprof_options *options;
	GString *out;
	struct numbering numbering;
	struct pair_map label_lists;
	GArray *comments;
	bool has_counts;
	u32 columns[MAX_EVENTS];
};

static const struct event *event_at(const struct pprof *pprof, u32 event)
{
	return pprof->options->profiles[event].event;
}

/* A heap profile has just two values, and its readers expect the objects before the bytes. */
static void choose_columns(struct pprof *pprof)
{
	const u32 nr_events = pprof->options->nr_events;

	for (u32 i = 0; i < nr_events; i++)
		pprof->has_counts |= !event_is_allocation(event_at(pprof, i));
	for (u32 i = 0; i < nr_events; i++) {
		pprof->columns[i] = pprof->has_counts + i;
		if (i && !strcmp(event_at(pprof, i)->name, EVENT_ALLOC_CALLS) &&
		    !strcmp(event_at(pprof, i - 1)->name, EVENT_ALLOC))
			pprof->columns[i] = pprof->columns[i - 1]++;
	}
}

struct pprof *pprof_new(const struct pprof_options *options)
{
	struct pprof *pprof = g_new0(struct pprof, 1);

	pprof->options = options;
	pprof->out = g_string_new(NULL);
	pprof->comments = g_array_new(FALSE, FALSE, sizeof(s64));
	numbering_init(&pprof->numbering);
	choose_columns(pprof);
	return pprof;
}

GTree *pprof_thread_labels(const struct thread *thread)
{
	GTree *labels = NULL;

	tags_set(&labels, "thread", thread->comm);
	for (const char *const *key = cgroup_keys; *key; key++)
		if (cgroup_value(thread, *key))
			tags_set(&labels, *key, cgroup_value(thread, *key));
	return labels;
}

static void add_label(struct pprof *pprof, struct label_list *list, const char *key,
		      const char *text, u32 number)
{
	Pprof__Label *label = message_new(&pprof->numbering.arena, &pprof__label__descriptor);

	label->key = number_string(&pprof->numbering, key);
	label->text = number_string(&pprof->numbering, text);
	label->number = number;
	list->labels[list->count++] = label;
}

static const struct label_list *new_label_list(struct pprof *pprof, u32 event,
					       const struct thread *thread)
{
	const struct pprof_options *options = pprof->options;
	g_autoptr(GTree) tags = options->labels_of(options->context, thread);
	const size_t most = (tags ? g_tree_nnodes(tags) : 0) + 3;
	struct label_list *list = arena_alloc(&pprof->numbering.arena, sizeof(*list));

	list->labels = arena_alloc(&pprof->numbering.arena, most * sizeof(*list->labels));
	if (options->nr_events > 1 && pprof->has_counts)
		add_label(pprof, list, "event", event_at(pprof, event)->name, 0);
	for (GTreeNode *tag = tags ? g_tree_node_first(tags) : NULL; tag;
	     tag = g_tree_node_next(tag))
		add_label(pprof, list, g_tree_node_key(tag), g_tree_node_value(tag), 0);
	if (options->ids) {
		add_label(pprof, list, "pid", "", thread->pid);
		add_label(pprof, list, "tid", "", thread->tid);
	}
	pair_map_set(&pprof->label_lists, thread->id, event, list);
	return list;
}

/* Each event has a value of its own, which is 0 in the samples of the others. */
void pprof_add(struct pprof *pprof, u32 event, const struct row *row)
{
	const struct label_list *list = pair_map_get(&pprof->label_lists, row->thread->id, event) ?:
					new_label_list(pprof, event, row->thread);
	const enum weight_unit unit = event_at(pprof, event)->unit;
	const bool is_count = unit == WEIGHT_CALLS || unit == WEIGHT_HITS;
	Pprof__Sample sample = PPROF__SAMPLE__INIT, *samples = &sample;
	Pprof__Profile profile = PPROF__PROFILE__INIT;
	int64_t values[1 + MAX_EVENTS] = {};

	if (pprof->has_counts)
		values[0] = is_count ? row->weight : row->samples;
	values[pprof->columns[event]] = row->weight;
	number_stack(&pprof->numbering, row);
	sample.locations = (void *)pprof->numbering.stack->data;
	sample.n_locations = pprof->numbering.stack->len;
	sample.values = values;
	sample.n_values = pprof->has_counts + pprof->options->nr_events;
	sample.labels = list->labels;
	sample.n_labels = list->count;
	profile.samples = &samples;
	profile.n_samples = 1;
	message_append(pprof->out, &profile.base);
}

static void set_type(struct pprof *pprof, Pprof__Type *type, struct quantity quantity)
{
	type->name = number_string(&pprof->numbering, quantity.name);
	type->unit = number_string(&pprof->numbering, quantity.unit);
}

static void set_types(struct pprof *pprof, Pprof__Profile *profile)
{
	const struct pprof_options *options = pprof->options;
	const struct metadata *metadata = options->profiles->metadata;
	struct arena *arena = &pprof->numbering.arena;
	struct quantity quantity;
	u64 period;

	profile->n_sample_types = pprof->has_counts + options->nr_events;
	profile->sample_types = message_array(arena, &pprof__type__descriptor,
					      profile->n_sample_types);
	if (pprof->has_counts)
		set_type(pprof, profile->sample_types[0], QUANTITY_SAMPLES);
	for (u32 i = 0; i < options->nr_events; i++) {
		quantity = quantity_of(metadata, event_at(pprof, i));
		quantity.name = options->type_name ?: quantity.name;
		set_type(pprof, profile->sample_types[pprof->columns[i]], quantity);
	}
	/* Otherwise pprof shows the last. */
	if (options->nr_events > 1)
		profile->default_sample_type = profile->sample_types[pprof->columns[0]]->name;

	quantity = quantity_of_period(metadata, event_at(pprof, 0), &period);
	quantity.name = options->type_name ?: quantity.name;
	profile->period_type = message_new(arena, &pprof__type__descriptor);
	set_type(pprof, profile->period_type, quantity);
	profile->period = period;
}

static void set_locations(struct numbering *numbering, Pprof__Profile *profile)
{
	profile->n_locations = numbering->locations->len - 1;
	profile->locations = message_array(&numbering->arena, &pprof__location__descriptor,
					   profile->n_locations);
	for (u32 id = 1; id <= profile->n_locations; id++) {
		const struct numbered_location *from = numbering->locations->pdata[id];
		Pprof__Location *to = profile->locations[id - 1];

		to->id = id;
		if (from->frame) {
			to->mapping = number_binary(numbering, from->frame->location.binary);
			to->address = from->frame->location.address;
		}
		to->n_lines = from->nr_lines;
		to->lines = message_array(&numbering->arena, &pprof__line__descriptor, to->n_lines);
		for (u32 i = 0; i < from->nr_lines; i++) {
			to->lines[i]->function = from->lines[i].function;
			to->lines[i]->line = from->lines[i].line;
		}
	}
}

static void set_functions(struct numbering *numbering, Pprof__Profile *profile)
{
	profile->n_functions = numbering->functions->len - 1;
	profile->functions = message_array(&numbering->arena, &pprof__function__descriptor,
					   profile->n_functions);
	for (u32 id = 1; id <= profile->n_functions; id++) {
		const struct numbered_function *from = numbering->functions->pdata[id];
		Pprof__Function *to = profile->functions[id - 1];

		*to = (Pprof__Function){ to->base, id, from->name, from->symbol, from->file,
					 from->start_line };
	}
}

/* Each has functions, files, lines and inlining: pprof need not find the file. */
static void set_mappings(struct numbering *numbering, Pprof__Profile *profile)
{
	profile->n_mappings = numbering->binaries->len - 1;
	profile->mappings = message_array(&numbering->arena, &pprof__mapping__descriptor,
					  profile->n_mappings);
	for (u32 id = 1; id <= profile->n_mappings; id++) {
		const struct binary *from = numbering->binaries->pdata[id];
		const u32 path = number_string(numbering, from->path);
		Pprof__Mapping *to = profile->mappings[id - 1];

		*to = (Pprof__Mapping){ to->base, id, from->text_start, from->text_end,
					from->text_offset, path,
					number_string(numbering, from->build_id),
					true, true, true, true };
	}
}

GString *pprof_finish(struct pprof *pprof)
{
	struct numbering *numbering = &pprof->numbering;
	Pprof__Profile profile = PPROF__PROFILE__INIT;
	GString *out = pprof->out;

	/* The locations add to the mappings, and all add to the strings. */
	set_types(pprof, &profile);
	set_locations(numbering, &profile);
	set_functions(numbering, &profile);
	set_mappings(numbering, &profile);
	profile.strings = (char **)numbering->strings->pdata;
	profile.n_strings = numbering->strings->len;
	profile.comments = (void *)pprof->comments->data;
	profile.n_comments = pprof->comments->len;
	profile.start = pprof->options->start;
	profile.duration = pprof->options->duration;
	message_append(out, &profile.base);

	g_array_unref(pprof->comments);
	pair_map_clear(&pprof->label_lists);
	numbering_clear(numbering);
	g_free(pprof);
	return out;
}

/* Frees @text. */
static void add_comment(struct pprof *pprof, char *text)
{
	const s64 number = number_string(&pprof->numbering, text);

	g_array_append_val(pprof->comments, number);
	g_free(text);
}

static void add_event(struct pprof *pprof, u32 event)
{
	const struct profile *profile = &pprof->options->profiles[event];
	g_autofree char **caveats = profile_caveats(profile);

	add_comment(pprof, profile_subtitle(profile));
	add_comment(pprof, totals_describe(&profile->totals));
	for (char **caveat = caveats; *caveat; caveat++)
		add_comment(pprof, *caveat);
	for_each_row(profile)
		pprof_add(pprof, event, row);
}

static void set_tag(void *tags, const char *key, const char *value)
{
	tags_set(tags, key, value);
}

static GTree *all_labels(const void *metadata, const struct thread *thread)
{
	GTree *labels = pprof_thread_labels(thread);

	tags_foreach(metadata, thread, set_tag, &labels);
	return labels;
}

static u64 duration_of(const struct profile *profiles, u32 nr_events)
{
	u64 origin = UINT64_MAX, last_time = 0;

	for (const struct profile *profile = profiles; profile < profiles + nr_events; profile++) {
		origin = MIN(origin, profile->totals.samples ? profile->origin : origin);
		last_time = MAX(last_time, profile->last_time);
	}
	return last_time - MIN(origin, last_time);
}

bool write_pprof(const struct report *report, GError **error)
{
	const struct metadata *metadata = report->profile->metadata;
	const struct binary *program = profile_program(report->profile);
	const struct pprof_options options = {
		report->profile, metadata->nr_events, all_labels, metadata, .ids = true,
		.start = metadata->start,
		.duration = duration_of(report->profile, metadata->nr_events),
	};
	struct pprof *pprof = pprof_new(&options);
	g_autoptr(GString) message = NULL;
	g_autoptr(GString) packed = NULL;

	/* pprof takes the first mapping for the program. */
	if (program)
		number_binary(&pprof->numbering, program);
	add_comment(pprof, profile_title(report->profile));
	for (u32 event = 0; event < options.nr_events; event++)
		add_event(pprof, event);
	message = pprof_finish(pprof);
	packed = message_gzip(message, GZIP_USUAL, error);
	if (packed)
		fwrite(packed->str, 1, packed->len, report->out);
	return packed;
}
