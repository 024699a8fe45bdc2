// SPDX-License-Identifier: GPL-2.0
#include "lib/profile/arena.h"
#include "lib/profile/catalog.h"
#include "lib/profile/pair_map.h"

/* The second key of a frame: a pid for anonymous code, else one of these. */
#define IN_OBJECT	BIT_ULL(32)
#define IN_KERNEL	BIT_ULL(33)

#define FRAMES_A_STEP	8

struct known_thread {
	struct thread thread;
	char raw_comm[STACKPROF_COMM_LEN];
};

/* @raw holds the kernel frames, then the user frames. */
struct known_stack {
	struct stack stack;
	bool anonymous;
	u64 raw[];
};

struct anonymous_frame {
	struct frame *frame;
	u64 raw;
	u32 pid;
};

struct catalog {
	locate_fn locate;
	void *context;

	struct arena arena;
	GHashTable *strings;
	GArray *anonymous_frames;
	struct pair_map threads;
	struct pair_map stacks;
	struct pair_map kernel_frames;
	struct pair_map user_frames;
	struct pair_map binaries;
	u32 nr_threads;
	u32 nr_stacks;
	u32 nr_frames;
};

static const char *intern_string(struct catalog *catalog, const char *text)
{
	char *known = g_hash_table_lookup(catalog->strings, text);

	if (!known) {
		known = arena_string(&catalog->arena, text, strlen(text));
		g_hash_table_add(catalog->strings, known);
	}
	return known;
}

static const struct binary *intern_binary(struct catalog *catalog, const struct binary *binary)
{
	const char *path = intern_string(catalog, binary->path);
	const char *build_id = intern_string(catalog, binary->build_id);
	u64 layout = hash_step(hash_step((size_t)build_id, binary->text_start), binary->text_end);
	u64 identity = hash_step(layout, binary->kind);
	struct binary *known = pair_map_get(&catalog->binaries, (size_t)path, identity);

	if (!known) {
		known = arena_copy(&catalog->arena, binary, sizeof(*binary));
		known->path = path;
		known->build_id = build_id;
		pair_map_set(&catalog->binaries, (size_t)path, identity, known);
	}
	return known;
}

static void intern_source(struct catalog *catalog, struct source_frame *source)
{
	source->name = intern_string(catalog, source->name);
	source->linkage_name = intern_string(catalog, source->linkage_name);
	source->file = intern_string(catalog, source->file);
}

static void copy_location(struct catalog *catalog, struct location *to, const struct location *from)
{
	struct source_frame *inlined = arena_copy(&catalog->arena, from->inlined,
						  from->nr_inlined * sizeof(*inlined));

	*to = *from;
	to->binary = intern_binary(catalog, from->binary);
	to->inlined = inlined;
	intern_source(catalog, &to->function);
	for (u32 i = 0; i < from->nr_inlined; i++)
		intern_source(catalog, &inlined[i]);
}

static struct frame *new_frame(struct catalog *catalog, u64 raw, u64 space, u32 pid)
{
	struct frame *frame = arena_alloc(&catalog->arena, sizeof(*frame));
	struct anonymous_frame anonymous = { frame, raw, pid };
	bool kernel = space == IN_KERNEL;

	frame->id = catalog->nr_frames++;
	frame->flags = stackprof_frame_flags(raw);
	copy_location(catalog, &frame->location,
		      catalog->locate(catalog->context, raw, kernel, pid));
	pair_map_set(kernel ? &catalog->kernel_frames : &catalog->user_frames, raw, space, frame);
	if (space == pid)
		g_array_append_val(catalog->anonymous_frames, anonymous);
	return frame;
}

static const struct frame **start_part(struct catalog *catalog, struct named_part *named,
				       const struct stack_part *part)
{
	const struct frame **frames = arena_alloc(&catalog->arena,
						  part->nr_frames * sizeof(struct frame *));

	*named = (struct named_part){ frames, part->nr_frames, known_end(part->end) };
	return frames;
}

static __attribute_noinline__ struct known_stack *new_stack(struct catalog *catalog,
							    const struct sample *sample)
{
	size_t depth = sample->kernel.nr_frames + sample->user.nr_frames;
	struct known_stack *known = arena_alloc(&catalog->arena,
						sizeof(*known) + depth * sizeof(u64));
	const struct frame **frames;
	u64 *copy = known->raw;

	frames = start_part(catalog, &known->stack.kernel, &sample->kernel);
	for (u32 i = 0; i < sample->kernel.nr_frames; i++) {
		u64 raw = sample->kernel.frames[i];

		*copy++ = raw;
		frames[i] = pair_map_get(&catalog->kernel_frames, raw, IN_KERNEL) ?:
			    new_frame(catalog, raw, IN_KERNEL, 0);
	}
	frames = start_part(catalog, &known->stack.user, &sample->user);
	for (u32 i = 0; i < sample->user.nr_frames; i++) {
		u64 raw = sample->user.frames[i];
		u64 space = IN_OBJECT;

		if (unlikely(!(stackprof_frame_flags(raw) & STACKPROF_FRAME_OBJECT))) {
			space = sample->pid;
			known->anonymous = true;
		}
		*copy++ = raw;
		frames[i] = pair_map_get(&catalog->user_frames, raw, space) ?:
			    new_frame(catalog, raw, space, sample->pid);
	}
	known->stack.id = catalog->nr_stacks++;
	known->stack.verdict = stack_judge(&known->stack);
	return known;
}

/* Frames differ in their low bits, so the halves need to be swapped only once in a while. */
static inline u64 hash_part(u64 hash, const struct stack_part *part)
{
	const u64 *frame = part->frames, *const end = frame + part->nr_frames;

	hash += (u64)part->nr_frames << 8 | part->end;
	for (; end - frame >= FRAMES_A_STEP; frame += FRAMES_A_STEP) {
#pragma GCC unroll 8
		for (size_t i = 0; i < FRAMES_A_STEP - 1; i++)
			hash = (hash + frame[i]) * HASH_MULTIPLIER;
		hash = hash_step(hash, frame[FRAMES_A_STEP - 1]);
	}
	while (frame != end)
		hash = hash_step(hash, *frame++);
	return hash;
}

static inline bool same_part(const struct named_part *named, const u64 *raw,
			     const struct stack_part *part)
{
	return named->nr_frames == part->nr_frames && named->end == known_end(part->end) &&
	       (!part->nr_frames || !memcmp(raw, part->frames, part->nr_frames * sizeof(*raw)));
}

/*
 * A stack through anonymous code means something else in each process, so it is
 * found by its pid. Its entry without a pid only says that this is so.
 */
static const struct stack *find_stack(struct catalog *catalog, const struct sample *sample)
{
	u64 hash = hash_part(hash_part(0, &sample->kernel), &sample->user);
	struct known_stack *known = pair_map_get(&catalog->stacks, hash, IN_OBJECT);

	if (known && known->anonymous)
		known = pair_map_get(&catalog->stacks, hash, sample->pid);
	if (likely(known && same_part(&known->stack.kernel, known->raw, &sample->kernel) &&
		   same_part(&known->stack.user, known->raw + sample->kernel.nr_frames,
			     &sample->user)))
		return &known->stack;

	known = new_stack(catalog, sample);
	pair_map_set(&catalog->stacks, hash, IN_OBJECT, known);
	if (known->anonymous)
		pair_map_set(&catalog->stacks, hash, sample->pid, known);
	return &known->stack;
}

static const struct thread *find_thread(struct catalog *catalog, const struct sample *sample)
{
	u64 ids = (u64)sample->pid << 32 | sample->tid;
	u64 words[STACKPROF_COMM_LEN / sizeof(u64)];
	char comm[STACKPROF_COMM_LEN + 1];
	struct known_thread *known;
	u64 hash;

	memcpy(words, sample->comm, sizeof(words));
	hash = hash_step(0, words[0]) ^ words[1];
	known = pair_map_get(&catalog->threads, ids, hash);
	if (likely(known && !memcmp(known->raw_comm, sample->comm, STACKPROF_COMM_LEN)))
		return &known->thread;

	known = arena_alloc(&catalog->arena, sizeof(*known));
	memcpy(known->raw_comm, sample->comm, STACKPROF_COMM_LEN);
	memcpy(comm, sample->comm, STACKPROF_COMM_LEN);
	comm[STACKPROF_COMM_LEN] = '\0';
	known->thread = (struct thread){ catalog->nr_threads++, sample->pid, sample->tid,
					 intern_string(catalog, comm) };
	pair_map_set(&catalog->threads, ids, hash, known);
	return &known->thread;
}

void catalog_name(struct catalog *catalog, const struct sample *sample,
		  struct named_sample *named)
{
	named->time = sample->time;
	named->weight = sample->weight;
	named->cpu = sample->cpu;
	named->flags = sample->flags;
	named->thread = find_thread(catalog, sample);
	named->stack = find_stack(catalog, sample);
}

void catalog_forget_kernel(struct catalog *catalog)
{
	pair_map_clear(&catalog->kernel_frames);
	pair_map_clear(&catalog->stacks);
}

void catalog_rename_jit(struct catalog *catalog)
{
	const struct anonymous_frame *all = (void *)catalog->anonymous_frames->data;

	for (u32 i = 0; i < catalog->anonymous_frames->len; i++) {
		struct location *old = &all[i].frame->location;
		const struct location *now;

		now = catalog->locate(catalog->context, all[i].raw, false, all[i].pid);
		if (!now->named || (old->named && !strcmp(old->function.name, now->function.name)))
			continue;
		copy_location(catalog, old, now);
		all[i].frame->revision++;
	}
}

size_t catalog_bytes(const struct catalog *catalog)
{
	size_t slots = catalog->threads.size + catalog->stacks.size +
		       catalog->kernel_frames.size + catalog->user_frames.size;

	return catalog->arena.bytes + slots * sizeof(struct pair_slot);
}

void catalog_reset(struct catalog *catalog)
{
	g_hash_table_remove_all(catalog->strings);
	g_array_set_size(catalog->anonymous_frames, 0);
	pair_map_clear(&catalog->threads);
	pair_map_clear(&catalog->user_frames);
	pair_map_clear(&catalog->binaries);
	catalog_forget_kernel(catalog);
	arena_clear(&catalog->arena);
	catalog->nr_threads = 0;
	catalog->nr_stacks = 0;
	catalog->nr_frames = 0;
}

struct catalog *catalog_new(locate_fn locate, void *context)
{
	struct catalog *catalog = g_new0(struct catalog, 1);

	catalog->locate = locate;
	catalog->context = context;
	catalog->strings = g_hash_table_new(g_str_hash, g_str_equal);
	catalog->anonymous_frames = g_array_new(FALSE, FALSE, sizeof(struct anonymous_frame));
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	catalog_reset(catalog);
	g_hash_table_unref(catalog->strings);
	g_array_unref(catalog->anonymous_frames);
	g_free(catalog);
}
