// SPDX-License-Identifier: GPL-2.0
#include "tools/base/intern.h"
#include "tools/model/pool.h"
#include "tools/model/tags.h"

/* A kind of thing that has ids. @by_id maps those of the current input to the pool's things. */
struct numbered {
	struct interner keys;
	GPtrArray *all;
	GPtrArray *by_id;
};

/* @plain has strings, binaries and arrays. @by_address maps the input's strings to those. */
struct pool {
	struct interner plain;
	struct pair_map by_address;
	struct pair_map cgroups;
	struct numbered frames;
	struct numbered stacks;
	struct numbered threads;
	struct arena arena;
	GPtrArray *part;
};

static void **slot_of(struct numbered *kind, u32 id)
{
	if (id >= kind->by_id->len)
		g_ptr_array_set_size(kind->by_id, 2 * id + 1);
	return &kind->by_id->pdata[id];
}

/* @thing starts with its u32 id. It is the same as an earlier one if its @key is. */
static void *add(struct pool *pool, struct numbered *kind, const void *thing, size_t size,
		 const u64 *key, size_t key_size)
{
	const u32 id = interned_number(intern(&kind->keys, key, key_size));

	if (id == kind->all->len) {
		u32 *copy = arena_copy(&pool->arena, thing, size);

		*copy = id;
		g_ptr_array_add(kind->all, copy);
	}
	return kind->all->pdata[id];
}

static const char *adopt_string(struct pool *pool, const char *text)
{
	char *own = pair_map_get(&pool->by_address, (size_t)text, 0);

	if (!own) {
		own = intern(&pool->plain, text, strlen(text) + 1);
		pair_map_set(&pool->by_address, (size_t)text, 0, own);
	}
	return own;
}

static const struct binary *adopt_binary(struct pool *pool, const struct binary *binary)
{
	struct binary copy;

	memset(&copy, 0, sizeof(copy));
	copy.kind = binary->kind;
	copy.path = adopt_string(pool, binary->path);
	copy.build_id = adopt_string(pool, binary->build_id);
	copy.word = binary->word;
	copy.big_endian = binary->big_endian;
	copy.text_start = binary->text_start;
	copy.text_end = binary->text_end;
	copy.text_offset = binary->text_offset;
	copy.language = binary->language;
	return intern(&pool->plain, &copy, sizeof(copy));
}

/* Returns the function, and after it those that are inlined. */
static const struct source_frame *adopt_sources(struct pool *pool, const struct frame *frame)
{
	const u32 count = 1 + frame->location.nr_inlined;
	struct source_frame *sources = g_new0(struct source_frame, count);
	const struct source_frame *own;

	for (u32 level = 0; level < count; level++) {
		const struct source_frame *source = frame_source(frame, level);

		sources[level] = (struct source_frame){ adopt_string(pool, source->name),
							adopt_string(pool, source->linkage_name),
							adopt_string(pool, source->file),
							source->line, source->start_line };
	}
	own = intern(&pool->plain, sources, count * sizeof(*sources));
	g_free(sources);
	return own;
}

static struct frame *adopt_frame(struct pool *pool, const struct frame *frame)
{
	const struct source_frame *sources = adopt_sources(pool, frame);
	const struct binary *binary = adopt_binary(pool, frame->location.binary);
	const u64 key[] = { (size_t)sources, (size_t)binary, frame->location.address,
			    frame->location.function_start,
			    frame->flags << 1 | frame->location.named };
	struct frame copy = *frame;

	copy.location.binary = binary;
	copy.location.function = *sources;
	copy.location.inlined = sources + 1;
	return add(pool, &pool->frames, &copy, sizeof(copy), key, sizeof(key));
}

static struct named_part adopt_part(struct pool *pool, struct named_part part)
{
	g_ptr_array_set_size(pool->part, part.nr_frames);
	for (u32 i = 0; i < part.nr_frames; i++) {
		void **own = slot_of(&pool->frames, part.frames[i]->id);

		*own = *own ?: adopt_frame(pool, part.frames[i]);
		pool->part->pdata[i] = *own;
	}
	part.frames = intern(&pool->plain, pool->part->pdata, part.nr_frames * sizeof(void *));
	return part;
}

static struct stack *adopt_stack(struct pool *pool, const struct stack *stack)
{
	const struct stack copy = { 0, stack->verdict, adopt_part(pool, stack->kernel),
				    adopt_part(pool, stack->user) };
	const u64 key[] = { (size_t)copy.kernel.frames, (size_t)copy.user.frames,
			    copy.verdict << 16 | copy.kernel.end << 8 | copy.user.end };

	return add(pool, &pool->stacks, &copy, sizeof(copy), key, sizeof(key));
}

static const struct cgroup *adopt_cgroup(struct pool *pool, const struct cgroup *cgroup)
{
	const char *path = adopt_string(pool, cgroup->path);
	struct cgroup *own = pair_map_get(&pool->cgroups, (size_t)path, 0);

	if (!own) {
		own = cgroup_new(&pool->arena, path);
		pair_map_set(&pool->cgroups, (size_t)path, 0, own);
	}
	return own;
}

struct tag_list {
	struct pool *pool;
	GArray *tags;
};

static void adopt_tag(void *context, const char *key, const char *value)
{
	struct tag_list *list = context;
	const struct tag own = { adopt_string(list->pool, key), adopt_string(list->pool, value) };

	g_array_append_val(list->tags, own);
}

static const struct tag *adopt_tags(struct pool *pool, const struct thread *thread, GTree *more)
{
	g_autoptr(GArray) tags = g_array_new(TRUE, FALSE, sizeof(struct tag));

	tags_foreach(&(struct metadata){ .tags = more }, thread, adopt_tag,
		     &(struct tag_list){ pool, tags });
	return tags->len ? intern(&pool->plain, tags->data, (tags->len + 1) * sizeof(struct tag)) :
			   NULL;
}

static struct thread *adopt_thread(struct pool *pool, const struct thread *thread, GTree *tags)
{
	const struct thread copy = { 0, thread->pid, thread->tid, adopt_string(pool, thread->comm),
				     thread->cgroup ? adopt_cgroup(pool, thread->cgroup) : NULL,
				     adopt_tags(pool, thread, tags) };
	const u64 key[] = { (u64)copy.pid << 32 | copy.tid, (size_t)copy.comm, (size_t)copy.cgroup,
			    (size_t)copy.tags };

	return add(pool, &pool->threads, &copy, sizeof(copy), key, sizeof(key));
}

void pool_adopt(struct pool *pool, struct named_sample *sample, GTree *tags)
{
	void **stack = slot_of(&pool->stacks, sample->stack->id);
	void **thread = slot_of(&pool->threads, sample->thread->id);

	*stack = *stack ?: adopt_stack(pool, sample->stack);
	*thread = *thread ?: adopt_thread(pool, sample->thread, tags);
	sample->stack = *stack;
	sample->thread = *thread;
}

void pool_end_input(struct pool *pool)
{
	pair_map_clear(&pool->by_address);
	g_ptr_array_set_size(pool->frames.by_id, 0);
	g_ptr_array_set_size(pool->stacks.by_id, 0);
	g_ptr_array_set_size(pool->threads.by_id, 0);
}

static struct numbered new_kind(void)
{
	return (struct numbered){ .all = g_ptr_array_new(), .by_id = g_ptr_array_new() };
}

static void clear_kind(struct numbered *kind)
{
	interner_clear(&kind->keys);
	g_ptr_array_unref(kind->all);
	g_ptr_array_unref(kind->by_id);
}

struct pool *pool_new(void)
{
	struct pool *pool = g_new(struct pool, 1);

	*pool = (struct pool){ .frames = new_kind(), .stacks = new_kind(), .threads = new_kind(),
			       .part = g_ptr_array_new() };
	return pool;
}

void pool_free(void *data)
{
	struct pool *pool = data;

	clear_kind(&pool->frames);
	clear_kind(&pool->stacks);
	clear_kind(&pool->threads);
	interner_clear(&pool->plain);
	pair_map_clear(&pool->by_address);
	pair_map_clear(&pool->cgroups);
	arena_clear(&pool->arena);
	g_ptr_array_unref(pool->part);
	g_free(pool);
}
