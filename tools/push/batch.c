// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/input/kinds.h"
#include "tools/model/tags.h"
#include "tools/push/batch.h"
#include "tools/recording/chunks.h"

#define SERVICE_SUFFIX	".service"

/* The spellings of OpenTelemetry and of Pyroscope. Either names the service for both. */
static const char *const service_keys[] = { "service.name", "service_name" };

struct tag_set {
	GTree *tags;
	char *service;
};

static bool take(void *context, const struct named_sample *sample, GError **error)
{
	return profile_add(&((struct batch *)context)->profiles[sample->event], sample, error);
}

static void set_tag(void *context, const char *key, const char *value)
{
	struct tag_set *set = context;

	for (size_t i = 0; i < ARRAY_SIZE(service_keys); i++) {
		if (!strcmp(key, service_keys[i])) {
			g_free(set->service);
			set->service = g_strdup(value);
			return;
		}
	}
	tags_set(&set->tags, key, value);
}

static void free_tag_set(void *data)
{
	struct tag_set *set = data;

	g_clear_pointer(&set->tags, g_tree_unref);
	g_free(set->service);
	g_free(set);
}

static const struct tag_set *tags_of(struct batch *batch, const struct thread *thread, GTree *more)
{
	struct tag_set *set = g_hash_table_lookup(batch->tag_sets, thread->tags);
	const struct metadata added = { .tags = more };

	if (set)
		return set;
	set = g_new0(struct tag_set, 1);
	tags_foreach(&batch->input.metadata, thread, set_tag, set);
	tags_foreach(&added, NULL, set_tag, set);
	g_hash_table_insert(batch->tag_sets, (void *)thread->tags, set);
	return set;
}

/* After an exec, the later program counts. */
static struct origin *origin_of(struct batch *batch, const struct row *row)
{
	const struct thread *thread = row->thread;
	const struct binary *program = stack_program(&row->stack->user);
	struct origin *origin;
	u64 key = thread->pid;

	/* In a merged recording, processes of several machines may have one id. */
	while ((origin = pair_map_get(&batch->origins, key, (size_t)thread->cgroup)) &&
	       origin->thread->tags != thread->tags)
		key += 1ULL << 32;
	if (!origin) {
		origin = arena_alloc(&batch->arena, sizeof(*origin));
		*origin = (struct origin){ batch->origins.used, thread };
		pair_map_set(&batch->origins, key, (size_t)thread->cgroup, origin);
	}
	origin->program = program ? program->path : origin->program;
	origin->has_user_part |= row->stack->user.nr_frames || part_is_cut(&row->stack->user) ||
				 row->stack->verdict == VERDICT_NOUSER;
	return origin;
}

/* A container's unit is its runtime's, or a scope. Each login has a scope of its own too. */
static const char *own_service(struct batch *batch, const struct origin *origin)
{
	const struct cgroup *cgroup = origin->thread->cgroup;
	const char *unit = cgroup && !cgroup->container ? cgroup->unit : NULL;
	const char *slash = origin->program ? strrchr(origin->program, '/') : NULL;
	const char *name = slash ? slash + 1 : origin->thread->comm;

	if (unit && g_str_has_suffix(unit, SERVICE_SUFFIX) && strcmp(unit, SERVICE_SUFFIX) != 0)
		return arena_string(&batch->arena, unit, strlen(unit) - strlen(SERVICE_SUFFIX));
	if (!origin->has_user_part)
		return "kernel";
	return *name ? name : "unknown";
}

static void describe_origins(struct batch *batch, GTree *tags)
{
	for (size_t i = 0; i < batch->origins.size; i++) {
		struct origin *origin = batch->origins.slots[i].value;
		const struct tag_set *set = origin ? tags_of(batch, origin->thread, tags) : NULL;

		if (!set)
			continue;
		origin->own_service = own_service(batch, origin);
		origin->service = set->service ?: origin->own_service;
		origin->tags = set->tags;
	}
}

static int in_order(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;

	if (left->event != right->event || left->origin == right->origin)
		return (int)left->event - (int)right->event;
	return strcmp(left->origin->own_service, right->origin->own_service) ?:
	       (int)left->origin->id - (int)right->origin->id;
}

static void list_entries(struct batch *batch, GTree *tags)
{
	u64 sums[MAX_EVENTS] = {};

	for (u32 event = 0; event < batch->input.metadata.nr_events; event++) {
		batch->samples += batch->profiles[event].totals.samples;
		for_each_row(&batch->profiles[event]) {
			const struct entry entry = { row, origin_of(batch, row), 0, event };

			g_array_append_val(batch->entries, entry);
		}
	}
	describe_origins(batch, tags);
	/* The sort is stable. */
	g_array_sort(batch->entries, in_order);
	for (guint i = 0; i < batch->entries->len; i++) {
		struct entry *entry = &g_array_index(batch->entries, struct entry, i);

		entry->count = profile_count_next(&batch->profiles[entry->event],
						  &sums[entry->event], entry->row->weight);
	}
}

/* A store takes no profile without a time, so one that has none ends now. */
static void set_times(struct batch *batch)
{
	const struct metadata *metadata = &batch->input.metadata;
	u64 last_time = metadata->origin;

	for (u32 event = 0; event < metadata->nr_events; event++)
		last_time = MAX(last_time, batch->profiles[event].last_time);
	batch->duration = last_time - metadata->origin + 1;
	batch->start = metadata->start ?: g_get_real_time() * NSEC_PER_USEC - batch->duration;
}

bool batch_read(struct batch *batch, int fd, const char *name, GTree *tags, GError **error)
{
	char head[INPUT_HEAD_SIZE];
	const ssize_t size = pread(fd, head, sizeof(head), 0);

	batch->input = (struct input){ name, .take = take, .context = batch, .fd = fd };
	batch->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	batch->tag_sets = g_hash_table_new_full(NULL, NULL, NULL, free_tag_set);
	for (u32 i = 0; i < MAX_EVENTS; i++) {
		profile_init(&batch->profiles[i], &batch->input.metadata, BY_THREAD);
		batch->profiles[i].event += i;
	}

	if (size < 0)
		return fail_errno(error, "cannot read %s", name);
	if (!recording_matches(head, size))
		return fail(error, "%s is not a stackprof recording", name);
	if (!recording_read(&batch->input, error))
		return false;
	if (batch->input.warning)
		notice("warning: %s", batch->input.warning);
	list_entries(batch, tags);
	set_times(batch);
	return true;
}

void batch_clear(struct batch *batch)
{
	for (u32 i = 0; i < MAX_EVENTS; i++)
		profile_clear(&batch->profiles[i]);
	g_array_unref(batch->entries);
	g_hash_table_unref(batch->tag_sets);
	pair_map_clear(&batch->origins);
	arena_clear(&batch->arena);
	input_clear(&batch->input);
}
