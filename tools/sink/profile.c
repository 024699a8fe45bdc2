// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "tools/base/text.h"
#include "tools/sink/groups.h"
#include "tools/sink/profile.h"

static GPtrArray *new_rows(void)
{
	return g_ptr_array_new_null_terminated(1, NULL, TRUE);
}

void profile_init(struct profile *profile, const struct metadata *metadata,
		  enum profile_detail detail)
{
	*profile = (struct profile){ .metadata = metadata, .event = metadata->events,
				     .detail = detail, .rows = new_rows(),
				     .slice_length = NSEC_PER_MSEC };
	profile->threads = g_array_new(FALSE, TRUE, sizeof(struct thread_weight));
}

static void clear_rows(struct profile *profile)
{
	g_ptr_array_unref(profile->rows);
	pair_map_clear(&profile->index);
	arena_clear(&profile->arena);
}

void profile_clear(struct profile *profile)
{
	clear_rows(profile);
	g_array_unref(profile->threads);
	interner_clear(&profile->groups);
	pair_map_clear(&profile->views);
	arena_clear(&profile->view_arena);
}

/* Most stacks are their own view, and take no room here. */
static const struct stack *view_of(struct profile *profile, const struct stack *stack)
{
	const struct stack *view = pair_map_get(&profile->views, stack->id, 1);

	if (view)
		return view;
	view = stack_view(stack, profile->view, &profile->view_arena);
	if (view != stack)
		pair_map_set(&profile->views, stack->id, 1, (void *)view);
	return view;
}

const struct thread_weight *profile_thread(const struct profile *profile, u32 id)
{
	for (; id < profile->threads->len; id++)
		if (g_array_index(profile->threads, struct thread_weight, id).thread)
			return &g_array_index(profile->threads, struct thread_weight, id);
	return NULL;
}

static struct thread_weight *weight_of(struct profile *profile, const struct thread *thread)
{
	struct thread_weight *known;

	if (thread->id >= profile->threads->len)
		g_array_set_size(profile->threads, thread->id + 1);
	known = &g_array_index(profile->threads, struct thread_weight, thread->id);
	if (unlikely(!known->thread)) {
		g_autofree char *title = !profile->by ? NULL :
					 group_title(profile->metadata, thread, profile->by);

		known->thread = thread;
		known->kin = title ? intern(&profile->groups, title, strlen(title)) : thread->comm;
	}
	return known;
}

static void add_row(struct profile *profile, const struct row *more)
{
	u64 who = profile->detail == BY_COMM ? (size_t)weight_of(profile, more->thread)->kin :
					       more->thread->id;
	u64 what = (u64)more->stack->id << 32 | more->slice << 8 | more->flags;
	struct row *row = pair_map_get(&profile->index, who, what);

	if (row) {
		row->samples += more->samples;
		row->weight += more->weight;
		return;
	}
	row = arena_copy(&profile->arena, more, sizeof(*more));
	row->stack = view_of(profile, more->stack);
	pair_map_set(&profile->index, who, what, row);
	g_ptr_array_add(profile->rows, row);
}

static void widen_slices(struct profile *profile)
{
	struct profile narrow = *profile;

	profile->slice_length *= 2;
	profile->rows = new_rows();
	profile->index = (struct pair_map){};
	profile->arena = (struct arena){};
	for_each_row(&narrow) {
		struct row wide = *row;

		wide.slice /= 2;
		add_row(profile, &wide);
	}
	clear_rows(&narrow);
}

/* Each slice gets its own part of a wait. The last one counts the sample. */
static void add_to_slices(struct profile *profile, struct row row, u64 start, u64 end)
{
	const u64 zero = *profile->timeline_start;
	const u64 from = start - MIN(start, zero), to = end - MIN(end, zero);
	const u64 last = to - (from < to);

	while (last / profile->slice_length >= PROFILE_MAX_SLICES)
		widen_slices(profile);
	row.slice = from / profile->slice_length;
	for (u64 at = from; row.slice < last / profile->slice_length; row.slice++) {
		struct row part = row;

		part.samples = 0;
		part.weight = (row.slice + 1) * profile->slice_length - at;
		add_row(profile, &part);
		row.weight -= part.weight;
		at += part.weight;
	}
	add_row(profile, &row);
}

bool profile_add(void *context, const struct named_sample *sample, GError **error)
{
	const struct row row = { sample->thread, sample->stack, 1, sample->weight, 0,
				 sample->flags & SAMPLE_WAITS };
	const u64 start = sample_start(sample);
	struct profile *profile = context;

	if (!profile->totals.samples || (row.flags && start < profile->origin))
		profile->origin = start;
	profile->last_time = MAX(profile->last_time, sample->time);
	if (profile->detail == BY_THREAD_AND_TIME) {
		*profile->timeline_start = *profile->timeline_start ?: start;
		add_to_slices(profile, row, start, sample->time);
	} else {
		add_row(profile, &row);
	}
	weight_of(profile, sample->thread)->weights[sample_state(sample)] += sample->weight;
	totals_add(&profile->totals, sample);
	return true;
}

u64 profile_count(const struct profile *profile, u64 weight)
{
	if (event_has_waits(profile->event))
		return (weight + NSEC_PER_USEC / 2) / NSEC_PER_USEC;
	if (event_is_tallied(profile->event) || !weight)
		return weight;
	return llround((double)weight / profile->totals.weight * profile->totals.samples);
}

u64 profile_count_next(const struct profile *profile, u64 *sum, u64 weight)
{
	*sum += weight;
	return profile_count(profile, *sum) - profile_count(profile, *sum - weight);
}

struct amount profile_amount(const struct profile *profile, u64 weight, bool noun)
{
	struct amount amount;

	if (event_has_waits(profile->event) || event_is_tallied(profile->event))
		return amount_of(profile->event->unit, weight, noun);
	g_snprintf(amount.text, sizeof(amount.text), "%llu%s", profile_count(profile, weight),
		   noun ? " samples" : "");
	return amount;
}

const char *profile_amount_heading(const struct profile *profile)
{
	if (event_has_waits(profile->event))
		return "time";
	return event_is_tallied(profile->event) ? weight_unit_name(profile->event->unit) :
						  "samples";
}

double profile_percent(const struct profile *profile, u64 weight)
{
	return weight ? 100.0 * weight / profile->totals.weight : 0;
}

/* Threads start in libc, and the loader runs first; a program is not named as a library is. */
const struct binary *stack_program(const struct named_part *user)
{
	for (u32 i = user->nr_frames; i--;) {
		const struct binary *binary = user->frames[i]->location.binary;

		if (binary_is_program(binary))
			return binary;
	}
	return NULL;
}

const struct binary *profile_program(const struct profile *profile)
{
	g_autoptr(GHashTable) weights = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	const struct binary *heaviest = NULL;
	u64 most = 0;

	for_each_row(profile) {
		const struct binary *program = stack_program(&row->stack->user);
		u64 *weight = g_hash_table_lookup(weights, program);

		if (!weight) {
			weight = g_new0(u64, 1);
			g_hash_table_insert(weights, (void *)program, weight);
		}
		*weight += row->weight;
		if (program && *weight >= most) {
			heaviest = program;
			most = *weight;
		}
	}
	return heaviest;
}

char *profile_title(const struct profile *profile)
{
	return text_printable(metadata_get(profile->metadata, "command") ?: "Profile");
}

static void append_rate(GString *line, const struct event *event)
{
	if (event->off_cpu || event_is_call_count(event))
		return;
	if (event->frequency)
		g_string_append_printf(line, " at %u Hz", event->frequency);
	else if (event->period > 1 && event_is_tallied(event))
		g_string_append_printf(line, ", sampled every %s,",
				       amount_of(event->unit, event->period, true).text);
	else if (event->period && !event_is_tallied(event))
		g_string_append_printf(line, " with a period of %llu", event->period);
}

static void append_tag(void *line, const char *key, const char *value)
{
	g_string_append_printf(line, ", %s=%s", key, value);
}

char *profile_subtitle(const struct profile *profile)
{
	static const char *const keys[] = { "files", "host", "kernel", "architecture" };
	const struct metadata *metadata = profile->metadata;
	const struct event *event = profile->event;
	g_autoptr(GString) line = g_string_new(event->name);

	append_rate(line, event);
	g_string_append_printf(line, " over %.2f s",
			       (double)(profile->last_time - profile->origin) / NSEC_PER_SEC);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (metadata_get(metadata, keys[i]))
			g_string_append_printf(line, ", %s", metadata_get(metadata, keys[i]));
	tags_foreach(metadata, NULL, append_tag, line);
	if (metadata->start) {
		s64 seconds = metadata->start / NSEC_PER_SEC;
		g_autoptr(GDateTime) at = g_date_time_new_from_unix_utc(seconds);
		g_autofree char *date = g_date_time_format(at, "%F %T UTC");

		g_string_append_printf(line, ", %s", date);
	}
	return text_printable(line->str);
}

static char *explain_throttling(const struct event *event, u64 count)
{
	const char *what = event->off_cpu ? "waits" : event->wall ? "ticks and waits" :
			   !event_is_tallied(event) ? "ticks" :
			   event->unit == WEIGHT_HITS ? "hits" : "calls";

	return g_strdup_printf("Sampling throttled itself by %llu %s%s; %s", count, what,
			       event_is_tallied(event) ? ", so the counts are estimates" : "",
			       "other samples weigh more, so the shares hold.");
}

static const char *remedy_for_losses(const struct event *event)
{
	if (event->off_cpu)
		return "raise --min-wait to keep up.";
	return event_blames_callers(event) ? "take fewer with -c to keep up." :
					     "record at a lower frequency to keep up.";
}

static bool has_unnamed_jit(const struct named_part *user)
{
	for (u32 i = 0; i < user->nr_frames; i++) {
		const struct frame *frame = user->frames[i];

		if (frame->location.binary->kind == BINARY_JIT && !frame->location.named &&
		    !(frame->flags & STACKPROF_FRAME_OBJECT))
			return true;
	}
	return false;
}

static char *advise_on_jit(const struct profile *profile)
{
	const double notable = 5;
	u64 weight = 0;

	for_each_row(profile)
		weight += has_unnamed_jit(&row->stack->user) ? row->weight : 0;
	if (profile_percent(profile, weight) < notable)
		return NULL;
	return g_strdup_printf("%.0f%% is under generated code with no name, shown as [jit]. %s %s",
			       profile_percent(profile, weight),
			       "Have its runtime write /tmp/perf-PID.map or a jitdump file, as with",
			       "DOTNET_PerfMapEnabled=1, ruby --yjit-perf or node --perf-basic-prof.");
}

char **profile_caveats(const struct profile *profile)
{
	const char *selection = metadata_get(profile->metadata, "selection");
	const char *others = metadata_get(profile->metadata, OTHER_EVENTS);
	const struct losses *losses = &profile->totals.losses;
	char **caveats = g_new0(char *, 7);
	char **next = caveats;

	if (others)
		*next++ = text_printable(others);
	if (selection)
		*next++ = text_printable(selection);
	if (losses->lost)
		*next++ = g_strdup_printf("%llu samples were lost, and are in no share: %s",
					  losses->lost, remedy_for_losses(profile->event));
	if (losses->throttled)
		*next++ = explain_throttling(profile->event, losses->throttled);
	if (profile->event->misses_blocked)
		*next++ = g_strdup("Waits count as they end: a thread that never woke is missing.");
	*next = advise_on_jit(profile);
	return caveats;
}
