// SPDX-License-Identifier: GPL-2.0
#include "tools/base/error.h"
#include "tools/input/records.h"
#include "tools/model/tags.h"
#include "tools/recording/layout.h"

/* A read that fails sets @bad and gives zero, so a record is checked once, at its end. */
struct cursor {
	const u8 *at;
	const u8 *end;
	bool bad;
};

static inline u64 get_number(struct cursor *cursor, u64 max)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		u8 byte = *cursor->at++;

		value |= (u64)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (value <= max)
			return value;
		break;
	}
	cursor->bad = true;
	return 0;
}

static inline struct cursor get_bytes(struct cursor *cursor, size_t max)
{
	size_t size = get_number(cursor, max);

	if (size > (size_t)(cursor->end - cursor->at)) {
		cursor->bad = true;
		size = 0;
	}
	cursor->at += size;
	return (struct cursor){ cursor->at - size, cursor->at, cursor->bad };
}

static char *get_text(struct decoder *decoder, struct cursor *cursor)
{
	struct cursor text = get_bytes(cursor, STRING_MAX);

	return arena_string(&decoder->arena, (const char *)text.at, text.end - text.at);
}

static inline void *get_defined(struct cursor *cursor, const GPtrArray *defined)
{
	u32 number = get_number(cursor, G_MAXUINT32);

	if (number < defined->len)
		return defined->pdata[number];
	cursor->bad = true;
	return NULL;
}

static void read_source(struct decoder *decoder, struct cursor *body)
{
	struct metadata *metadata = &decoder->input->metadata;
	struct event event = { get_text(decoder, body) };

	event.unit = get_number(body, NR_WEIGHT_UNITS - 1);
	event.off_cpu = get_number(body, 1);
	event.frequency = get_number(body, G_MAXUINT32);
	event.period = get_number(body, G_MAXUINT64);
	metadata->start = get_number(body, G_MAXINT64);
	if (body->at < body->end)
		metadata->origin = get_number(body, G_MAXUINT64);
	event.wall = body->at < body->end && get_number(body, 1);
	event.misses_blocked = event.off_cpu && !(body->at < body->end && get_number(body, 1));
	body->bad |= decoder->described || decoder->nr_events == MAX_EVENTS;
	if (!body->bad)
		metadata_add_event(metadata, &event);
	decoder->nr_events = metadata->nr_events;
}

static void read_note(struct decoder *decoder, struct cursor *body)
{
	const char *key = get_text(decoder, body);

	metadata_set(&decoder->input->metadata, key, get_text(decoder, body));
}

static void read_label(struct decoder *decoder, struct cursor *body)
{
	const char *key = get_text(decoder, body);

	tags_set(&decoder->input->metadata.tags, key, get_text(decoder, body));
}

/* Returns the first definition that had the same @size bytes at @key as this one. */
static void *intern(struct decoder *decoder, void *definition, const void *key, size_t size)
{
	GBytes *bytes = g_bytes_new_static(key, size);
	void *first = g_hash_table_lookup(decoder->interned, bytes);

	if (first)
		g_bytes_unref(bytes);
	else
		g_hash_table_insert(decoder->interned, bytes, definition);
	return first ?: definition;
}

/* Without its NUL a string has no zero byte, and so equals no other kind of definition. */
static void read_string(struct decoder *decoder, struct cursor *body)
{
	char *text = get_text(decoder, body);

	g_ptr_array_add(decoder->strings, intern(decoder, text, text, strlen(text)));
}

static void read_binary(struct decoder *decoder, struct cursor *body)
{
	struct binary *binary = arena_alloc(&decoder->arena, sizeof(*binary));
	u64 language = LANGUAGE_NONE;

	binary->kind = get_number(body, BINARY_JIT);
	binary->path = get_defined(body, decoder->strings);
	binary->build_id = get_defined(body, decoder->strings);
	binary->word = get_number(body, sizeof(u64));
	binary->big_endian = get_number(body, 1);
	binary->text_start = get_number(body, G_MAXUINT64);
	binary->text_end = get_number(body, G_MAXUINT64);
	binary->text_offset = get_number(body, G_MAXUINT64);
	if (body->at < body->end)
		language = get_number(body, G_MAXUINT64);
	/* That of a later version is still generated code. */
	if (binary->kind == BINARY_JIT && language < NR_LANGUAGES)
		binary->language = language;
	g_ptr_array_add(decoder->binaries, intern(decoder, binary, binary, sizeof(*binary)));
}

static void get_function(struct decoder *decoder, struct cursor *body, struct source_frame *source)
{
	source->name = get_defined(body, decoder->strings);
	source->linkage_name = get_defined(body, decoder->strings);
	source->file = get_defined(body, decoder->strings);
	source->line = get_number(body, G_MAXUINT32);
}

static void get_location(struct decoder *decoder, struct cursor *body, struct location *location)
{
	struct source_frame *inlined;

	location->binary = get_defined(body, decoder->binaries);
	location->function_start = get_number(body, G_MAXUINT64);
	location->address = location->function_start + get_number(body, G_MAXUINT64);
	location->named = get_number(body, 1);
	get_function(decoder, body, &location->function);
	location->nr_inlined = get_number(body, INLINED_MAX);
	inlined = arena_alloc(&decoder->arena, location->nr_inlined * sizeof(*inlined));
	for (u32 i = 0; i < location->nr_inlined; i++)
		get_function(decoder, body, &inlined[i]);
	location->inlined = inlined;
}

static void get_start_lines(struct cursor *body, struct location *location)
{
	struct source_frame *inlined = (struct source_frame *)location->inlined;

	for (u32 i = 0; i <= location->nr_inlined; i++)
		(i ? &inlined[i - 1] : &location->function)->start_line =
			body->at < body->end ? get_number(body, G_MAXUINT32) : 0;
}

static void read_frame(struct decoder *decoder, struct cursor *body)
{
	struct frame *frame = arena_alloc(&decoder->arena, sizeof(*frame));

	frame->id = decoder->frames->len;
	frame->flags = get_number(body, G_MAXUINT64);
	get_location(decoder, body, &frame->location);
	get_start_lines(body, &frame->location);
	g_ptr_array_add(decoder->frames, frame);
}

static void read_rename(struct decoder *decoder, struct cursor *body)
{
	struct frame *frame = get_defined(body, decoder->frames);

	if (!frame)
		return;
	get_location(decoder, body, &frame->location);
	if (body->at < body->end)
		frame->flags = get_number(body, G_MAXUINT64);
	get_start_lines(body, &frame->location);
}

static void get_part(struct decoder *decoder, struct cursor *body, struct named_part *part)
{
	const struct frame **frames;

	part->end = known_end(get_number(body, G_MAXUINT64));
	part->nr_frames = get_number(body, STACKPROF_MAX_DEPTH);
	frames = arena_alloc(&decoder->arena, part->nr_frames * sizeof(struct frame *));
	for (u32 i = 0; i < part->nr_frames; i++)
		frames[i] = get_defined(body, decoder->frames);
	part->frames = frames;
}

static void read_stack(struct decoder *decoder, struct cursor *body)
{
	struct stack *stack = arena_alloc(&decoder->arena, sizeof(*stack));

	stack->id = decoder->stacks->len;
	get_part(decoder, body, &stack->kernel);
	get_part(decoder, body, &stack->user);
	g_ptr_array_add(decoder->stacks, stack);
}

static const struct cgroup *get_cgroup(struct decoder *decoder, struct cursor *body)
{
	const u32 number = get_number(body, decoder->strings->len);
	char *path = number ? decoder->strings->pdata[number - 1] : NULL;

	if (path && !g_hash_table_contains(decoder->cgroups, path))
		g_hash_table_insert(decoder->cgroups, path, cgroup_new(&decoder->arena, path));
	return g_hash_table_lookup(decoder->cgroups, path);
}

/* With one byte of the end mark, the size is odd, and so equals no other kind of definition's. */
static const struct tag *get_tags(struct decoder *decoder, struct cursor *body)
{
	const size_t count = get_number(body, THREAD_TAGS_MAX);
	struct tag *tags = arena_alloc(&decoder->arena, (count + 1) * sizeof(*tags));

	for (size_t i = 0; i < count; i++) {
		tags[i].key = get_defined(body, decoder->strings);
		tags[i].value = get_defined(body, decoder->strings);
	}
	return count ? intern(decoder, tags, tags, count * sizeof(*tags) + 1) : NULL;
}

static void read_thread(struct decoder *decoder, struct cursor *body)
{
	struct thread *thread = arena_alloc(&decoder->arena, sizeof(*thread));

	thread->id = decoder->threads->len;
	thread->pid = get_number(body, G_MAXUINT32);
	thread->tid = get_number(body, G_MAXUINT32);
	thread->comm = get_defined(body, decoder->strings);
	if (body->at < body->end)
		thread->cgroup = get_cgroup(decoder, body);
	if (body->at < body->end)
		thread->tags = get_tags(decoder, body);
	g_ptr_array_add(decoder->threads,
			intern(decoder, thread, &thread->pid,
			       sizeof(*thread) - offsetof(struct thread, pid)));
}

static void read_sample(struct decoder *decoder, struct cursor *body)
{
	struct named_sample *sample = &decoder->sample;

	sample->stack = get_defined(body, decoder->stacks);
	sample->time += unzigzag(get_number(body, G_MAXUINT64));
	if (body->at < body->end) {
		sample->thread = get_defined(body, decoder->threads);
		sample->cpu = get_number(body, G_MAXUINT32);
	}
	if (body->at < body->end) {
		sample->weight = get_number(body, G_MAXINT64);
		sample->flags = get_number(body, G_MAXUINT64);
	}
	if (body->at < body->end && decoder->nr_events > 1)
		sample->event = get_number(body, decoder->nr_events - 1);
	decoder->nr_samples++;
	decoder->weight += sample->weight;
	body->bad |= !sample->thread || decoder->weight > G_MAXINT64;
}

static void read_losses(struct decoder *decoder, struct cursor *body)
{
	struct losses losses = { get_number(body, G_MAXINT64) };
	u32 event = 0;

	losses.throttled = get_number(body, G_MAXINT64);
	if (body->at < body->end && decoder->nr_events > 1)
		event = get_number(body, decoder->nr_events - 1);
	decoder->input->losses[event] = losses;
}

static void read_end(struct decoder *decoder, struct cursor *body)
{
	if (get_number(body, G_MAXUINT64) != decoder->nr_samples)
		body->bad = true;
	decoder->ended = true;
}

static void (*const readers[NR_RECORD_TYPES])(struct decoder *, struct cursor *) = {
	[RECORD_SOURCE] = read_source,
	[RECORD_NOTE] = read_note,
	[RECORD_STRING] = read_string,
	[RECORD_BINARY] = read_binary,
	[RECORD_FRAME] = read_frame,
	[RECORD_RENAME] = read_rename,
	[RECORD_STACK] = read_stack,
	[RECORD_THREAD] = read_thread,
	[RECORD_SAMPLE] = read_sample,
	[RECORD_LOSSES] = read_losses,
	[RECORD_END] = read_end,
	[RECORD_LABEL] = read_label,
};

static inline bool deliver(const struct decoder *decoder, GError **error)
{
	struct named_sample sample = decoder->sample;

	if (decoder->chosen != ALL_EVENTS) {
		if (sample.event != decoder->chosen)
			return true;
		sample.event = 0;
	}
	return decoder->input->take(decoder->input->context, &sample, error);
}

bool decoder_take_chunk(struct decoder *decoder, const u8 *records, size_t size, GError **error)
{
	struct cursor chunk = { records, records + size, false };
	struct input *input = decoder->input;

	while (chunk.at < chunk.end) {
		u8 type = *chunk.at++;
		struct cursor body = get_bytes(&chunk, CHUNK_MAX);

		decoder->described |= type != RECORD_SOURCE;
		body.bad |= decoder->ended || (decoder->described && !decoder->nr_events);
		if (!body.bad && type < NR_RECORD_TYPES && readers[type] &&
		    (type == RECORD_SAMPLE || !decoder->deliver))
			readers[type](decoder, &body);
		if (body.bad)
			return fail(error, "%s is damaged: a record of type %u is not valid",
				    input->path, type);
		if (decoder->arena.bytes >> 20 > DEFINITIONS_MAX_MIB)
			return fail(error, "%s has over %d MiB of names and stacks, the limit",
				    input->path, DEFINITIONS_MAX_MIB);
		if (type == RECORD_SAMPLE && decoder->deliver && !deliver(decoder, error))
			return false;
	}
	return true;
}

void decoder_rewind(struct decoder *decoder)
{
	/* Only now, since a late name can make a frame a guess. */
	for (guint i = 0; i < decoder->stacks->len; i++) {
		struct stack *stack = decoder->stacks->pdata[i];

		stack->verdict = stack_judge(stack);
	}
	decoder->deliver = true;
	decoder->ended = false;
	decoder->nr_samples = 0;
	decoder->weight = 0;
	decoder->sample = (struct named_sample){};
}

struct decoder *decoder_new(struct input *input)
{
	struct decoder *decoder = g_new0(struct decoder, 1);

	decoder->input = input;
	decoder->interned = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						  (GDestroyNotify)g_bytes_unref, NULL);
	decoder->cgroups = g_hash_table_new(NULL, NULL);
	decoder->strings = g_ptr_array_new();
	decoder->binaries = g_ptr_array_new();
	decoder->frames = g_ptr_array_new();
	decoder->stacks = g_ptr_array_new();
	decoder->threads = g_ptr_array_new();
	return decoder;
}

void decoder_free(void *data)
{
	struct decoder *decoder = data;

	g_hash_table_unref(decoder->interned);
	g_hash_table_unref(decoder->cgroups);
	g_ptr_array_unref(decoder->strings);
	g_ptr_array_unref(decoder->binaries);
	g_ptr_array_unref(decoder->frames);
	g_ptr_array_unref(decoder->stacks);
	g_ptr_array_unref(decoder->threads);
	arena_clear(&decoder->arena);
	g_free(decoder);
}
