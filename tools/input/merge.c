// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/input/merge.h"
#include "tools/model/pool.h"
#include "tools/model/tags.h"
#include "tools/recording/chunks.h"

/* Files of one boot agree on when their clock read 0, up to adjustments of the wall clock. */
#define SAME_BOOT	((s64)NSEC_PER_SEC)

struct member {
	char *path;
	struct metadata metadata;
};

/**
 * struct merge - files being read
 * @all: the caller's input
 * @part: the file that is being read now
 * @events: for each of its events, the place in @all; or -1 to leave it out
 * @tags: those of its tags that not all the files have
 * @started: it has given a sample
 * @shift: what is added to its times
 * @boot: the wall-clock time at which the clock of @all read 0, if @has_boot
 * @has_boot: a file that knows its start has given a sample
 * @weight: of the samples so far
 */
struct merge {
	struct input *all;
	struct input part;
	int events[MAX_EVENTS];
	GTree *tags;
	bool started;
	s64 shift;
	u64 boot;
	bool has_boot;
	u64 weight;
};

static int by_path(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool add_folder(GPtrArray *files, const char *path, GError **error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	const char *name;

	if (!folder)
		return fail_errno(error, "cannot open %s", path);
	while ((name = g_dir_read_name(folder))) {
		g_autofree char *file = g_build_filename(path, name, NULL);

		if (*name != '.' && !g_str_has_suffix(name, ".old") &&
		    is_recording_at(AT_FDCWD, file, 0))
			g_ptr_array_add(found, g_steal_pointer(&file));
	}
	if (!found->len)
		return fail(error, "the folder %s has no recordings", path);
	g_ptr_array_sort(found, by_path);
	g_ptr_array_extend_and_steal(files, g_steal_pointer(&found));
	return true;
}

/* The shell cannot expand a glob in a folder that only root can read. */
bool input_list_files(GPtrArray *files, const char *path, GError **error)
{
	glob_t matches = {};

	if (strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_DIR))
		return add_folder(files, path, error);
	if (access(path, F_OK))
		glob(path, 0, NULL, &matches);
	for (size_t i = 0; i < matches.gl_pathc; i++)
		g_ptr_array_add(files, g_strdup(matches.gl_pathv[i]));
	if (!matches.gl_pathc)
		g_ptr_array_add(files, g_strdup(path));
	globfree(&matches);
	return true;
}

static bool stop(void *context, const struct named_sample *sample, GError **error)
{
	return false;
}

static bool read_head(struct member *member, const char *sysroot, GError **error)
{
	struct input input = { member->path, sysroot, stop, .head_only = true };
	GError *failure = NULL;
	struct stat status;

	if (!strcmp(member->path, "-") ||
	    (!stat(member->path, &status) && S_ISFIFO(status.st_mode)))
		return fail(error, "%s is a pipe, and only files can be merged", member->path);
	input_read(&input, &failure);
	member->metadata = input.metadata;
	input.metadata = (struct metadata){};
	input_clear(&input);
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static int by_start(const void *a, const void *b)
{
	const u64 left = ((const struct member *)a)->metadata.start;
	const u64 right = ((const struct member *)b)->metadata.start;

	return (left > right) - (left < right);
}

static int place_of(const struct metadata *metadata, const struct event *event)
{
	for (u32 i = 0; i < metadata->nr_events; i++)
		if (!strcmp(metadata->events[i].name, event->name))
			return (int)i;
	return -1;
}

static bool merge_event(struct metadata *all, const struct event *event, const char *path,
			GError **error)
{
	const int place = place_of(all, event);
	struct event *known = &all->events[MAX(place, 0)];

	if (place < 0 && all->nr_events == MAX_EVENTS)
		return fail(error, "with %s, the files have over %d events", path, MAX_EVENTS);
	if (place < 0) {
		metadata_add_event(all, event);
		return true;
	}
	if (known->frequency != event->frequency || known->period != event->period) {
		known->frequency = 0;
		known->period = 0;
	}
	known->misses_blocked |= event->misses_blocked;
	return events_share_unit(known, event) ||
	       fail(error, "%s measured %s in another unit than the files before it", path,
		    event->name);
}

/* What the files disagree on is only counted, as in "12 hosts". */
static void merge_note(struct metadata *all, const GArray *members, const char *key)
{
	g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree char *count = NULL;
	const char *value = NULL;

	for (guint i = 0; i < members->len; i++) {
		value = metadata_get(&g_array_index(members, struct member, i).metadata, key);
		g_hash_table_add(values, (char *)(value ?: ""));
	}
	count = g_strdup_printf("%u %ss", g_hash_table_size(values), key);
	if (value || g_hash_table_size(values) > 1)
		metadata_set(all, key, g_hash_table_size(values) > 1 ? count : value);
}

static bool all_have_tag(const GArray *members, const char *key, const char *value)
{
	for (guint i = 0; i < members->len; i++)
		if (g_strcmp0(tags_get(g_array_index(members, struct member, i).metadata.tags, key),
			      value))
			return false;
	return true;
}

static void merge_tags(struct metadata *all, const GArray *members)
{
	for_each_tag(g_array_index(members, struct member, 0).metadata.tags)
		if (all_have_tag(members, g_tree_node_key(tag), g_tree_node_value(tag)))
			tags_set(&all->tags, g_tree_node_key(tag), g_tree_node_value(tag));
}

static bool merge_heads(struct input *all, GArray *members, GError **error)
{
	static const char *const keys[] = { "command", "host", "kernel", "architecture" };
	g_autofree char *count = g_strdup_printf("%u files", members->len);
	int chosen;

	g_array_sort(members, by_start);
	for (guint i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);

		for (u32 event = 0; event < member->metadata.nr_events; event++)
			if (!merge_event(&all->metadata, &member->metadata.events[event],
					 member->path, error))
				return false;
		all->metadata.start = all->metadata.start ?: member->metadata.start;
		all->last_start = member->metadata.start;
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		merge_note(&all->metadata, members, keys[i]);
	merge_tags(&all->metadata, members);
	metadata_set(&all->metadata, "files", count);
	all->own_path = g_strdup_printf("the set of %s", count);
	all->path = all->own_path;
	return input_choose_event(all, &chosen, error);
}

static void map_events(struct merge *merge)
{
	for (u32 i = 0; i < MAX_EVENTS; i++)
		merge->events[i] = i >= merge->part.metadata.nr_events ? -1 :
				   place_of(&merge->all->metadata, &merge->part.metadata.events[i]);
}

/* Among the files of several machines, the host is one more tag. */
static void choose_tags(struct merge *merge)
{
	const struct metadata *all = &merge->all->metadata, *part = &merge->part.metadata;
	const char *host = metadata_host(part);

	if (host && !tags_get(all->tags, "host") && g_strcmp0(host, metadata_host(all)))
		tags_set(&merge->tags, "host", host);
	for_each_tag(part->tags)
		if (!tags_get(all->tags, g_tree_node_key(tag)))
			tags_set(&merge->tags, g_tree_node_key(tag), g_tree_node_value(tag));
}

static void begin_part(struct merge *merge, u64 first_time)
{
	struct metadata *metadata = &merge->part.metadata;

	merge->started = true;
	map_events(merge);
	choose_tags(merge);
	if (!metadata->start)
		return;
	metadata_anchor(metadata, first_time);
	if (!merge->has_boot) {
		merge->has_boot = true;
		merge->boot = metadata->start - metadata->origin;
		merge->all->metadata.start = metadata->start;
		merge->all->metadata.origin = metadata->origin;
	}
	merge->shift = (s64)(metadata->start - metadata->origin - merge->boot);
	if (merge->shift > -SAME_BOOT && merge->shift < SAME_BOOT)
		merge->shift = 0;
}

static bool take(void *context, const struct named_sample *sample, GError **error)
{
	struct named_sample merged = *sample;
	struct merge *merge = context;

	if (!merge->started)
		begin_part(merge, sample->time);
	if (merge->events[sample->event] < 0)
		return true;
	merge->weight += sample->weight;
	if (merge->weight > G_MAXINT64)
		return fail(error, "with %s, the sum of the weights is too large",
			    merge->part.path);
	merged.event = merge->events[sample->event];
	merged.time += merge->shift;
	pool_adopt(merge->all->names, &merged, merge->tags);
	return merge->all->take(merge->all->context, &merged, error);
}

static bool read_part(struct merge *merge, const char *path, GError **error)
{
	bool done;

	/* The service removes its oldest file every minute. */
	if (access(path, F_OK) && errno == ENOENT) {
		notice("warning: %s was removed before it could be read", path);
		return true;
	}
	merge->part = (struct input){ path, merge->all->sysroot, take, merge };
	merge->started = false;
	merge->shift = 0;
	done = input_read(&merge->part, error);
	map_events(merge);
	for (u32 i = 0; i < MAX_EVENTS; i++) {
		if (merge->events[i] < 0)
			continue;
		merge->all->losses[merge->events[i]].lost += merge->part.losses[i].lost;
		merge->all->losses[merge->events[i]].throttled += merge->part.losses[i].throttled;
	}
	pool_end_input(merge->all->names);
	g_clear_pointer(&merge->tags, g_tree_unref);
	input_clear(&merge->part);
	return done;
}

static void clear_member(void *member)
{
	metadata_clear(&((struct member *)member)->metadata);
}

static bool read_files(struct input *all, const GPtrArray *files, GError **error)
{
	g_autoptr(GArray) members = g_array_new(FALSE, TRUE, sizeof(struct member));
	struct merge merge = { all };
	bool done = true;

	g_array_set_clear_func(members, clear_member);
	g_array_set_size(members, files->len);
	for (guint i = 0; i < files->len; i++) {
		g_array_index(members, struct member, i).path = files->pdata[i];
		if (!read_head(&g_array_index(members, struct member, i), all->sysroot, error))
			return false;
	}
	if (!merge_heads(all, members, error))
		return false;
	all->names = pool_new();
	all->free_names = pool_free;
	input_progress_begin(all);
	for (guint i = 0; done && i < members->len; i++) {
		done = read_part(&merge, g_array_index(members, struct member, i).path, error);
		input_progress(all, i + 1, members->len);
	}
	input_progress_end(all);
	return done;
}

bool input_read_all(struct input *input, const GPtrArray *paths, GError **error)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < paths->len; i++)
		if (!input_list_files(files, paths->pdata[i], error))
			return false;
	if (files->len > 1)
		return read_files(input, files, error);
	input->own_path = g_strdup(files->pdata[0]);
	input->path = input->own_path;
	return input_read(input, error);
}
