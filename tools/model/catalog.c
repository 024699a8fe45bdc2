// SPDX-License-Identifier: GPL-2.0
#include "tools/base/arena.h"
#include "tools/base/pair_map.h"
#include "tools/model/catalog.h"

/* The second key of a frame: a pid for anonymous code, else one of these. */
#define IN_OBJECT	BIT_ULL(32)
#define IN_KERNEL	BIT_ULL(33)

#define FRAMES_PER_STEP	8
#define PLAIN_BITS	13

struct known_thread {
	struct thread thread;
	char raw_comm[STACKPROF_COMM_LEN];
};

/**
 * struct known_stack - a stack, and how to find it again
 * @stack: as samples point to it
 * @sure_from: the names of its frames hold for samples from this time on
 * @sure_until: and up to this time
 * @anonymous: it passes through anonymous code
 * @jit_epoch: if so, when it was last checked against the JIT maps
 * @plain: all its user frames are; see &struct plain_frame
 * @raw: the kernel frames, then the user frames
 */
struct known_stack {
	struct stack stack;
	u64 sure_from;
	u64 sure_until;
	bool anonymous;
	u32 jit_epoch;
	bool plain;
	u64 raw[];
};

/* A frame is @retired when later samples of its address need another. */
struct known_frame {
	struct frame frame;
	u64 raw;
	u64 first_taken_at;
	u32 pid;
	bool retired;
};

/* A frame in a file that is no guess, and whose name always holds. Most frames are such. */
struct plain_frame {
	u64 raw;
	const struct frame *frame;
};

struct catalog {
	locate_fn locate;
	void *context;

	struct arena stack_arena;
	struct pair_map threads;
	struct pair_map stacks;
	u32 nr_threads;
	u32 nr_stacks;

	struct arena arena;
	GHashTable *strings;
	GPtrArray *anonymous_frames;
	struct pair_map kernel_frames;
	struct pair_map user_frames;
	struct pair_map binaries;
	GHashTable *cgroups;
	struct pair_map cgroups_by_address;
	u32 nr_frames;
	u32 jit_epoch;
	u32 epoch;	/* goes up whenever memos no longer hold */
	struct plain_frame plain[1 << PLAIN_BITS];	/* the latest with each hash */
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
	u64 identity = hash_step(layout, binary->kind | binary->language << 8);
	struct binary *known = pair_map_get(&catalog->binaries, (size_t)path, identity);

	if (!known) {
		known = arena_copy(&catalog->arena, binary, sizeof(*binary));
		known->path = path;
		known->build_id = build_id;
		pair_map_set(&catalog->binaries, (size_t)path, identity, known);
	}
	return known;
}

/* Paths are long, and slow to hash. Most come from the same address again. */
static const struct cgroup *intern_cgroup(struct catalog *catalog, const char *path)
{
	struct cgroup *known = pair_map_get(&catalog->cgroups_by_address, (size_t)path, 0);

	if (likely(known && !strcmp(known->path, path)))
		return known;
	known = g_hash_table_lookup(catalog->cgroups, path);
	if (!known) {
		known = cgroup_new(&catalog->arena, path);
		g_hash_table_insert(catalog->cgroups, (char *)known->path, known);
	}
	pair_map_set(&catalog->cgroups_by_address, (size_t)path, 0, known);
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

static struct frame *new_frame(struct catalog *catalog, u64 raw, u64 space,
			       const struct sample *sample)
{
	struct known_frame *known = arena_alloc(&catalog->arena, sizeof(*known));
	const bool kernel = space == IN_KERNEL;

	known->raw = raw;
	known->first_taken_at = sample->taken_at;
	known->pid = kernel ? 0 : sample->pid;
	known->frame.id = catalog->nr_frames++;
	known->frame.flags = stackprof_frame_flags(raw);
	copy_location(catalog, &known->frame.location,
		      catalog->locate(catalog->context, raw, kernel, known->pid));
	pair_map_set(kernel ? &catalog->kernel_frames : &catalog->user_frames, raw, space, known);
	if (space == sample->pid)
		g_ptr_array_add(catalog->anonymous_frames, known);
	return &known->frame;
}

static inline bool is_retired(const struct frame *frame)
{
	return container_of(frame, struct known_frame, frame)->retired;
}

static inline const struct frame *find_frame(struct catalog *catalog, u64 raw, u64 space,
					     const struct sample *sample)
{
	const struct known_frame *known = pair_map_get(space == IN_KERNEL ?
						       &catalog->kernel_frames :
						       &catalog->user_frames, raw, space);

	return likely(known && !known->retired) ? &known->frame :
						  new_frame(catalog, raw, space, sample);
}

static u64 as_guess(u64 raw)
{
	return stackprof_frame(raw, ~stackprof_frame_flags(raw) & STACKPROF_FRAME_GUESS);
}

/*
 * A traced function returns to one of these, which has yet to go back to the true caller.
 * The kernel's unwinders leave that caller out, or lose their way.
 */
static bool is_return_hook(const struct frame *frame)
{
	const char *name = frame->location.function.name;

	return !strcmp(name, "return_to_handler") || !strcmp(name, "arch_rethook_trampoline") ||
	       !strcmp(name, "__kretprobe_trampoline");
}

static const struct frame **start_part(struct catalog *catalog, struct named_part *named,
				       const struct stack_part *part)
{
	const struct frame **frames = arena_alloc(&catalog->stack_arena,
						  part->nr_frames * sizeof(struct frame *));

	*named = (struct named_part){ frames, part->nr_frames, known_end(part->end) };
	return frames;
}

/* Returns false if one of the frames is retired. */
static bool narrow_validity(struct known_stack *known, const struct named_part *part)
{
	for (u32 i = 0; i < part->nr_frames; i++) {
		const struct validity *validity = &part->frames[i]->location.validity;

		if (unlikely(is_retired(part->frames[i])))
			return false;
		known->sure_from = MAX(known->sure_from, validity->from);
		known->sure_until = MIN(known->sure_until, validity->until - 1);
	}
	return true;
}

static bool review_stack(struct catalog *catalog, struct known_stack *known)
{
	struct stack in_doubt = known->stack;

	if (known->plain)
		in_doubt.user.nr_frames = 0;
	known->jit_epoch = catalog->jit_epoch;
	known->stack.verdict = stack_judge(&in_doubt);
	known->sure_from = 0;
	known->sure_until = UINT64_MAX;
	return narrow_validity(known, &in_doubt.kernel) && narrow_validity(known, &in_doubt.user);
}

static inline struct plain_frame *plain_slot(struct catalog *catalog, u64 raw)
{
	return &catalog->plain[raw * HASH_MULTIPLIER >> (64 - PLAIN_BITS)];
}

static __attribute_noinline__ const struct frame *find_user_frame(struct catalog *catalog, u64 raw,
								  const struct sample *sample,
								  struct known_stack *known)
{
	const bool in_file = stackprof_frame_flags(raw) & STACKPROF_FRAME_OBJECT;
	const struct frame *frame = find_frame(catalog, raw, in_file ? IN_OBJECT : sample->pid,
					       sample);
	const struct validity *validity = &frame->location.validity;

	known->anonymous |= !in_file;
	if (in_file && !(frame->flags & STACKPROF_FRAME_GUESS) && !validity->from &&
	    !validity->until)
		*plain_slot(catalog, raw) = (struct plain_frame){ raw, frame };
	else
		known->plain = false;
	return frame;
}

static __attribute_noinline__ struct known_stack *new_stack(struct catalog *catalog,
							    const struct sample *sample)
{
	const size_t nr_kernel = sample->kernel.nr_frames, nr_user = sample->user.nr_frames;
	const size_t raw_bytes = (nr_kernel + nr_user) * sizeof(u64);
	struct known_stack *known = arena_alloc(&catalog->stack_arena, sizeof(*known) + raw_bytes);
	const struct frame **frames;

	frames = start_part(catalog, &known->stack.kernel, &sample->kernel);
	for (size_t i = 0; i < nr_kernel; i++) {
		u64 raw = sample->kernel.frames[i];

		known->raw[i] = raw;
		if (i && unlikely(is_return_hook(frames[i - 1])))
			raw = as_guess(raw);
		frames[i] = find_frame(catalog, raw, IN_KERNEL, sample);
	}

	known->plain = true;
	frames = start_part(catalog, &known->stack.user, &sample->user);
	for (const u64 *raw = sample->user.frames, *end = raw + nr_user; raw != end; raw++) {
		const struct plain_frame *plain = plain_slot(catalog, *raw);

		*frames++ = likely(plain->raw == *raw && plain->frame) ? plain->frame :
			    find_user_frame(catalog, *raw, sample, known);
	}
	if (nr_user)
		memcpy(known->raw + nr_kernel, sample->user.frames, nr_user * sizeof(u64));
	known->stack.id = catalog->nr_stacks++;
	review_stack(catalog, known);
	return known;
}

/* Frames differ in their low bits, so the halves need to be swapped only once in a while. */
static inline u64 hash_part(u64 hash, const struct stack_part *part)
{
	const u64 *frame = part->frames, *const end = frame + part->nr_frames;

	hash += (u64)part->nr_frames << 8 | part->end;
	for (; end - frame >= FRAMES_PER_STEP; frame += FRAMES_PER_STEP) {
#pragma GCC unroll 8
		for (size_t i = 0; i < FRAMES_PER_STEP - 1; i++)
			hash = (hash + frame[i]) * HASH_MULTIPLIER;
		hash = hash_step(hash, frame[FRAMES_PER_STEP - 1]);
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
static __attribute_noinline__ struct known_stack *find_stack(struct catalog *catalog,
							     const struct sample *sample)
{
	u64 hash = hash_part(hash_part(0, &sample->kernel), &sample->user);
	struct known_stack *known = pair_map_get(&catalog->stacks, hash, IN_OBJECT);

	if (known && known->anonymous) {
		known = pair_map_get(&catalog->stacks, hash, sample->pid);
		if (known && known->jit_epoch != catalog->jit_epoch &&
		    !review_stack(catalog, known))
			known = NULL;
	}
	if (likely(known && same_part(&known->stack.kernel, known->raw, &sample->kernel) &&
		   same_part(&known->stack.user, known->raw + sample->kernel.nr_frames,
			     &sample->user)))
		return known;

	known = new_stack(catalog, sample);
	pair_map_set(&catalog->stacks, hash, IN_OBJECT, known);
	if (known->anonymous)
		pair_map_set(&catalog->stacks, hash, sample->pid, known);
	return known;
}

static void mark_doubts(u64 *raw, const struct named_part *part, u64 taken_at)
{
	for (u32 i = 0; i < part->nr_frames; i++) {
		const struct validity *validity = &part->frames[i]->location.validity;

		if (taken_at < validity->from || taken_at > validity->until - 1)
			raw[i] = as_guess(raw[i]);
	}
}

static __attribute_noinline__ struct known_stack *find_doubted(struct catalog *catalog,
							       const struct known_stack *known,
							       const struct sample *sample)
{
	const u32 nr_kernel = sample->kernel.nr_frames;
	g_autofree u64 *raw = g_memdup2(known->raw,
					(nr_kernel + sample->user.nr_frames) * sizeof(u64));
	struct sample marked = *sample;

	mark_doubts(raw, &known->stack.kernel, sample->taken_at);
	mark_doubts(raw + nr_kernel, &known->stack.user, sample->taken_at);
	marked.kernel.frames = raw;
	marked.user.frames = raw + nr_kernel;
	return find_stack(catalog, &marked);
}

static __attribute_noinline__ struct thread *find_thread(struct catalog *catalog,
							 const struct sample *sample)
{
	const struct cgroup *cgroup = sample->cgroup ? intern_cgroup(catalog, sample->cgroup) :
						       NULL;
	u64 ids = (u64)sample->pid << 32 | sample->tid;
	u64 words[STACKPROF_COMM_LEN / sizeof(u64)];
	char comm[STACKPROF_COMM_LEN + 1];
	struct known_thread *known;
	u64 hash;

	memcpy(words, sample->comm, sizeof(words));
	hash = hash_step((size_t)cgroup, words[0]) ^ words[1];
	known = pair_map_get(&catalog->threads, ids, hash);
	if (likely(known && known->thread.cgroup == cgroup &&
		   !memcmp(known->raw_comm, sample->comm, STACKPROF_COMM_LEN)))
		return &known->thread;

	known = arena_alloc(&catalog->stack_arena, sizeof(*known));
	memcpy(known->raw_comm, sample->comm, STACKPROF_COMM_LEN);
	memcpy(comm, sample->comm, STACKPROF_COMM_LEN);
	comm[STACKPROF_COMM_LEN] = '\0';
	known->thread = (struct thread){ catalog->nr_threads++, sample->pid, sample->tid,
					 intern_string(catalog, comm), cgroup };
	pair_map_set(&catalog->threads, ids, hash, known);
	return &known->thread;
}

void catalog_recall(struct catalog *catalog, const struct sample *sample, struct memo *stack,
		    struct memo *thread, struct named_sample *named)
{
	const struct known_stack *known = stack->known;

	if (unlikely(!known || stack->epoch != catalog->epoch ||
		     (known->anonymous && stack->pid != sample->pid))) {
		*stack = (struct memo){ find_stack(catalog, sample), catalog->epoch, sample->pid };
		known = stack->known;
	}
	if (unlikely(thread->epoch != catalog->epoch))
		*thread = (struct memo){ find_thread(catalog, sample), catalog->epoch };
	if (unlikely(sample->taken_at < known->sure_from || sample->taken_at > known->sure_until))
		known = find_doubted(catalog, known, sample);
	*named = (struct named_sample){ sample->time, sample->weight, thread->known, &known->stack,
					sample->cpu, sample->flags, sample->event };
}

void catalog_name(struct catalog *catalog, const struct sample *sample,
		  struct named_sample *named)
{
	catalog_recall(catalog, sample, &(struct memo){}, &(struct memo){}, named);
}

void catalog_forget_kernel(struct catalog *catalog)
{
	pair_map_clear(&catalog->kernel_frames);
	pair_map_clear(&catalog->stacks);
	catalog->epoch++;
}

/* Returns whether later samples can go on using @known. */
static bool refresh_frame(struct catalog *catalog, struct known_frame *known)
{
	const struct location *now = catalog->locate(catalog->context, known->raw, false,
						     known->pid);
	struct frame *frame = &known->frame;
	struct location *old = &frame->location;

	if (now->validity.born != old->validity.born)
		return false;
	if (old->named) {
		old->validity = now->validity;
		return now->named && now->function_start == old->function_start &&
		       !strcmp(now->function.name, old->function.name);
	}
	if (!now->named)
		return true;

	copy_location(catalog, old, now);
	frame->revision++;
	if (known->first_taken_at >= now->validity.from || (frame->flags & STACKPROF_FRAME_GUESS))
		return true;
	frame->flags |= STACKPROF_FRAME_GUESS;
	return false;
}

void catalog_refresh_jit(struct catalog *catalog)
{
	for (guint i = catalog->anonymous_frames->len; i--;) {
		struct known_frame *known = catalog->anonymous_frames->pdata[i];

		known->retired = !refresh_frame(catalog, known);
		if (known->retired)
			g_ptr_array_remove_index_fast(catalog->anonymous_frames, i);
	}
	catalog->jit_epoch++;
	catalog->epoch++;
}

size_t catalog_stack_bytes(const struct catalog *catalog)
{
	return catalog->stack_arena.bytes +
	       (catalog->threads.size + catalog->stacks.size) * sizeof(struct pair_slot);
}

size_t catalog_bytes(const struct catalog *catalog)
{
	return catalog_stack_bytes(catalog) + catalog->arena.bytes +
	       (catalog->kernel_frames.size + catalog->user_frames.size) * sizeof(struct pair_slot);
}

void catalog_drop_stacks(struct catalog *catalog)
{
	pair_map_clear(&catalog->threads);
	pair_map_clear(&catalog->stacks);
	catalog->epoch++;
	arena_clear(&catalog->stack_arena);
	catalog->nr_threads = 0;
	catalog->nr_stacks = 0;
}

void catalog_reset(struct catalog *catalog)
{
	catalog_drop_stacks(catalog);
	g_hash_table_remove_all(catalog->strings);
	g_hash_table_remove_all(catalog->cgroups);
	pair_map_clear(&catalog->cgroups_by_address);
	g_ptr_array_set_size(catalog->anonymous_frames, 0);
	pair_map_clear(&catalog->kernel_frames);
	pair_map_clear(&catalog->user_frames);
	memset(catalog->plain, 0, sizeof(catalog->plain));
	pair_map_clear(&catalog->binaries);
	arena_clear(&catalog->arena);
	catalog->nr_frames = 0;
}

struct catalog *catalog_new(locate_fn locate, void *context)
{
	struct catalog *catalog = g_new0(struct catalog, 1);

	catalog->locate = locate;
	catalog->context = context;
	catalog->epoch = 1;
	catalog->strings = g_hash_table_new(g_str_hash, g_str_equal);
	catalog->cgroups = g_hash_table_new(g_str_hash, g_str_equal);
	catalog->anonymous_frames = g_ptr_array_new();
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	catalog_reset(catalog);
	g_hash_table_unref(catalog->strings);
	g_hash_table_unref(catalog->cgroups);
	g_ptr_array_unref(catalog->anonymous_frames);
	g_free(catalog);
}
