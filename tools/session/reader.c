// SPDX-License-Identifier: GPL-2.0
#include "module/walker/overlay.h"
#include "tools/session/reader.h"

/* @path is a GRefString, which the rings share. */
struct known_cgroup {
	u64 id;
	char *path;
};

/**
 * struct cursor - what one CPU's ring has said so far
 * @ring: which
 * @at: the next record of the current chunk
 * @end: of that chunk
 * @next: the sample that comes next, with all records before it taken in
 * @resumed: the rest of its user part, or NULL
 * @overlay: the last that came with it, or NULL
 * @read: has the context
 * @cells: the dictionary of stacks
 * @memos: one for each cell
 * @cgroups: by slot
 * @cgroup_id: of the context
 */
struct cursor {
	u32 ring;
	const u8 *at;
	const u8 *end;
	const struct stackprof_sample *next;
	const struct resumed_frames *resumed;
	const struct stackprof_overlay *overlay;
	struct read_sample read;
	u64 (*cells)[STACKPROF_CELL_BYTES / sizeof(u64)];
	struct memo *memos;
	struct known_cgroup *cgroups;
	u64 cgroup_id;
};

/* @heap has the cursors that have a sample, the earliest first. */
struct reader {
	read_fn take;
	void *context;
	struct definitions *definitions;
	u32 max_depth;
	u32 nr_cpus;
	u32 nr_cells;
	u32 nr_events;
	struct cursor *cursors;
	struct cursor **heap;
	u64 joined[STACKPROF_MAX_DEPTH];
};

/* Its size in bytes, or 0 if it would not fit at @cell. */
static inline size_t stack_size(const struct reader *reader, const struct stackprof_stack *stack,
				u32 cell)
{
	const size_t size = sizeof(*stack) + (stack->nr_kernel + stack->nr_user) * sizeof(u64);

	return MAX(stack->nr_kernel, stack->nr_user) <= STACKPROF_MAX_DEPTH &&
	       size <= (size_t)(reader->nr_cells - cell) * STACKPROF_CELL_BYTES ? size : 0;
}

static void take_stack(const struct reader *reader, struct cursor *cursor,
		       const struct stackprof_stack *stack)
{
	const size_t size = stack_size(reader, stack, MIN(stack->cell, reader->nr_cells));
	struct stackprof_stack *kept;

	if (!size || size > stack->record.size)
		return;
	kept = memcpy(cursor->cells[stack->cell], stack, size);
	definitions_translate(reader->definitions, cursor->ring,
			      kept->frames + kept->nr_kernel, kept->nr_user);
	cursor->memos[stack->cell] = (struct memo){};
}

static void find_cgroup(struct cursor *cursor)
{
	const u64 id = cursor->cgroup_id;
	const struct known_cgroup *known = &cursor->cgroups[STACKPROF_CGROUP_SLOT(id)];

	cursor->read.sample.cgroup = known->id == id ? known->path : NULL;
	cursor->read.thread = (struct memo){};
}

static void take_cgroup(struct cursor *cursor, const struct stackprof_cgroup *cgroup)
{
	struct known_cgroup *known = &cursor->cgroups[STACKPROF_CGROUP_SLOT(cgroup->id)];

	if (!memchr(cgroup->path, '\0', cgroup->record.size - sizeof(*cgroup)))
		return;
	g_clear_pointer(&known->path, g_ref_string_release);
	*known = (struct known_cgroup){ cgroup->id, g_ref_string_new_intern(cgroup->path) };
	find_cgroup(cursor);
}

static void take_context(struct cursor *cursor, const struct stackprof_context *context)
{
	struct read_sample *read = &cursor->read;

	memcpy(read->sample.comm, context->comm, sizeof(read->sample.comm) - 1);
	read->sample.pid = context->pid;
	read->sample.tid = context->tid;
	read->sample.cpu = context->elsewhere ? context->elsewhere - 1 : cursor->ring;
	read->generation = context->generation;
	cursor->cgroup_id = context->record.size >= sizeof(*context) ? context->cgroup : 0;
	find_cgroup(cursor);
}

static __attribute_noinline__ void take_definition(const struct reader *reader,
						   struct cursor *cursor,
						   const struct stackprof_record *record)
{
	if (record->type == STACKPROF_RECORD_STACK &&
	    record->size >= sizeof(struct stackprof_stack))
		take_stack(reader, cursor, (const void *)record);
	else if (record->type == STACKPROF_RECORD_CONTEXT &&
		 record->size >= offsetof(struct stackprof_context, cgroup))
		take_context(cursor, (const void *)record);
	else if (record->type == STACKPROF_RECORD_CGROUP &&
		 record->size >= sizeof(struct stackprof_cgroup))
		take_cgroup(cursor, (const void *)record);
	else if (record->type == RECORD_RESUMED && record->size >= sizeof(*cursor->resumed))
		cursor->resumed = (const void *)record;
	else if (record->type == STACKPROF_RECORD_OVERLAY)
		cursor->overlay = (const void *)record;
	else if (record->type == STACKPROF_RECORD_FUNCTION || record->type == STACKPROF_RECORD_SITE)
		definitions_take(reader->definitions, cursor->ring, record);
}

/* Returns whether there is another sample. */
static inline bool advance(const struct reader *reader, struct cursor *cursor)
{
	const struct stackprof_record *record;

	cursor->resumed = NULL;
	while ((record = record_next(&cursor->at, cursor->end))) {
		cursor->next = (const void *)record;
		if (likely(record->type == STACKPROF_RECORD_SAMPLE &&
			   record->size >= sizeof(*cursor->next)))
			return true;
		take_definition(reader, cursor, record);
	}
	return false;
}

/* The module's own walk stands if it got further, and this one did not reach the root. */
static void join_resumed(struct reader *reader, struct stack_part *user,
			 const struct resumed_frames *rest)
{
	const size_t nr_frames = (rest->record.size - sizeof(*rest)) / sizeof(u64);

	if (rest->kept <= user->nr_frames && rest->kept + nr_frames <= STACKPROF_MAX_DEPTH &&
	    (rest->kept + nr_frames >= user->nr_frames || rest->end == STACKPROF_END_ROOT)) {
		memcpy(reader->joined + rest->kept, rest->frames, nr_frames * sizeof(u64));
		*user = (struct stack_part){ reader->joined, rest->kept + nr_frames, rest->end };
	}
}

static void merge_overlay(struct reader *reader, u32 ring, struct sample *sample,
			  const struct stackprof_overlay *record)
{
	g_autofree struct stackprof_overlay *copy = g_memdup2(record, record->record.size);
	struct stack_part *user = &sample->user;
	struct sp_overlay overlay;

	if (!sp_overlay_open(&overlay, copy))
		return;
	definitions_translate(reader->definitions, ring, overlay.frames, overlay.head.nr_frames);
	user->nr_frames = sp_overlay_merge(&overlay, reader->joined, user->nr_frames,
					   reader->max_depth, &user->end);
}

static __attribute_noinline__ bool deliver_spilled(struct reader *reader, struct cursor *cursor)
{
	struct sample *sample = &cursor->read.sample;
	struct memo unshared = {};

	sample->user.frames = memcpy(reader->joined, sample->user.frames,
				     sample->user.nr_frames * sizeof(u64));
	if (cursor->resumed)
		join_resumed(reader, &sample->user, cursor->resumed);
	if ((sample->flags & STACKPROF_SAMPLE_OVERLAID) && cursor->overlay)
		merge_overlay(reader, cursor->ring, sample, cursor->overlay);
	sample->flags &= ~STACKPROF_SAMPLE_OVERLAID;
	cursor->read.stack = &unshared;
	return reader->take(reader->context, &cursor->read);
}

static inline bool deliver(struct reader *reader, struct cursor *cursor)
{
	const struct stackprof_sample *next = cursor->next;
	struct sample *sample = &cursor->read.sample;
	const struct stackprof_stack *stack;

	if (unlikely(next->cell >= reader->nr_cells || next->event >= reader->nr_events))
		return true;
	stack = (const void *)cursor->cells[next->cell];
	if (unlikely(!stack_size(reader, stack, next->cell)))
		return true;

	sample->time = next->time;
	sample->weight = next->weight;
	sample->flags = next->flags;
	sample->event = next->event;
	sample->kernel = (struct stack_part){ stack->frames, stack->nr_kernel, stack->kernel_end };
	sample->user = (struct stack_part){ stack->frames + stack->nr_kernel, stack->nr_user,
					    stack->user_end };
	cursor->read.stack = &cursor->memos[next->cell];
	if (unlikely(next->flags & STACKPROF_SAMPLE_SPILLED))
		return deliver_spilled(reader, cursor);
	return reader->take(reader->context, &cursor->read);
}

static inline void sift_down(struct cursor **heap, size_t count, size_t at)
{
	struct cursor *const moving = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1]->next->time < heap[child]->next->time;
		if (moving->next->time <= heap[child]->next->time)
			break;
		heap[at] = heap[child];
		heap[child] = moving;
	}
}

static struct cursor *open_chunk(struct reader *reader, const struct chunk *chunk)
{
	struct cursor *cursor = &reader->cursors[chunk->ring];

	if (!cursor->cells) {
		cursor->cells = g_malloc0_n(reader->nr_cells, sizeof(*cursor->cells));
		cursor->memos = g_new0(struct memo, reader->nr_cells);
		cursor->cgroups = g_new0(struct known_cgroup, STACKPROF_CGROUP_SLOTS);
		cursor->ring = chunk->ring;
		cursor->read.sample.cpu = chunk->ring;
	}
	cursor->overlay = NULL;
	cursor->at = chunk->data;
	cursor->end = chunk->data + chunk->size;
	return cursor;
}

bool reader_read(struct reader *reader, const struct chunk *chunks, size_t nr_chunks)
{
	struct cursor **heap = reader->heap;
	size_t count = 0;

	for (size_t i = 0; i < nr_chunks; i++) {
		heap[count] = open_chunk(reader, &chunks[i]);
		count += advance(reader, heap[count]);
	}
	for (size_t i = count / 2; i--;)
		sift_down(heap, count, i);

	while (count) {
		if (!deliver(reader, *heap))
			return false;
		if (!advance(reader, *heap))
			*heap = heap[--count];
		sift_down(heap, count, 0);
	}
	return true;
}

struct reader *reader_new(const struct stackprof_attach *attach, u32 nr_events,
			  struct definitions *definitions, read_fn take, void *context)
{
	struct reader *reader = g_new0(struct reader, 1);

	reader->take = take;
	reader->context = context;
	reader->definitions = definitions;
	reader->max_depth = MIN(attach->settings.max_depth, STACKPROF_MAX_DEPTH);
	reader->nr_cpus = attach->nr_cpus;
	reader->nr_cells = attach->nr_cells;
	reader->nr_events = nr_events;
	reader->cursors = g_new0(struct cursor, attach->nr_cpus);
	reader->heap = g_new(struct cursor *, attach->nr_cpus);
	return reader;
}

static void clear_cursor(struct cursor *cursor)
{
	for (u32 slot = 0; cursor->cgroups && slot < STACKPROF_CGROUP_SLOTS; slot++)
		g_clear_pointer(&cursor->cgroups[slot].path, g_ref_string_release);
	g_free(cursor->cgroups);
	g_free(cursor->cells);
	g_free(cursor->memos);
}

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
	for (u32 cpu = 0; cpu < reader->nr_cpus; cpu++)
		clear_cursor(&reader->cursors[cpu]);
	g_free(reader->cursors);
	g_free(reader->heap);
	g_free(reader);
}
