// SPDX-License-Identifier: GPL-2.0
/* Writes records. A name is written just before the first record that refers to it. */
#include "tools/base/error.h"
#include "tools/model/tags.h"
#include "tools/recording/chunks.h"
#include "tools/sink/recorder.h"

/* A chunk ends once it is this long, which leaves room for the longest record. */
#define CHUNK_FULL	(CHUNK_MAX / 4)

/* For each id in the catalog, 1 + its number in the file, or 0 if it is not there yet. */
struct numbering {
	u32 *by_id;
	size_t size;
	u32 count;
};

/* The same for things that are known by their address. */
struct roll {
	GHashTable *numbers;
	u32 count;
};

struct jit_frame {
	const struct frame *frame;
	u32 revision;
};

struct recorder {
	struct chunk_writer chunks;
	u8 *records;
	u8 *end;
	struct numbering threads;
	struct numbering stacks;
	struct numbering frames;
	struct roll strings;
	struct roll binaries;
	GArray *jit_frames;
	struct named_sample previous;
	u32 nr_events;
	struct losses losses[MAX_EVENTS];
	u64 nr_samples;
};

static void end_chunk(struct recorder *recorder)
{
	chunk_write(&recorder->chunks, recorder->records, recorder->end - recorder->records);
	recorder->end = recorder->records;
}

/* Returns where the body goes, guessing that its length will take one byte. */
static inline u8 *begin_record(struct recorder *recorder, enum record_type type)
{
	*recorder->end = type;
	return recorder->end + 2;
}

static inline void end_record(struct recorder *recorder, u8 *body_end)
{
	u8 *body = recorder->end + 2;
	size_t size = body_end - body;

	if (likely(size < 0x80)) {
		body[-1] = size;
	} else {
		u8 length[VARINT_MAX];
		size_t more = put_varint(length, size) - length - 1;

		memmove(body + more, body, size);
		memcpy(body - 1, length, more + 1);
		body_end += more;
	}
	recorder->end = body_end;
	if (unlikely(body_end - recorder->records >= CHUNK_FULL))
		end_chunk(recorder);
}

static void write_numbers(struct recorder *recorder, enum record_type type, const u64 *numbers,
			  size_t count)
{
	u8 *at = begin_record(recorder, type);

	for (size_t i = 0; i < count; i++)
		at = put_varint(at, numbers[i]);
	end_record(recorder, at);
}

static u8 *put_text(u8 *at, const char *text)
{
	size_t length = MIN(strlen(text), STRING_MAX);

	return mempcpy(put_varint(at, length), text, length);
}

static inline u32 number_of(const struct numbering *numbering, u32 id)
{
	return likely(id < numbering->size) ? numbering->by_id[id] : 0;
}

static u32 give_number(struct numbering *numbering, u32 id)
{
	if (id >= numbering->size) {
		size_t size = 2 * (size_t)id + 1024;

		numbering->by_id = g_renew(u32, numbering->by_id, size);
		memset(numbering->by_id + numbering->size, 0,
		       (size - numbering->size) * sizeof(u32));
		numbering->size = size;
	}
	numbering->by_id[id] = ++numbering->count;
	return numbering->count;
}

/* Returns whether @key is new. */
static bool enrol(struct roll *roll, const void *key, u64 *number)
{
	void *value;

	if (g_hash_table_lookup_extended(roll->numbers, key, NULL, &value)) {
		*number = GPOINTER_TO_UINT(value);
		return false;
	}
	*number = roll->count++;
	return g_hash_table_insert(roll->numbers, (void *)key, GUINT_TO_POINTER(*number));
}

static u64 write_string(struct recorder *recorder, const char *text)
{
	u64 number;

	if (enrol(&recorder->strings, text, &number))
		end_record(recorder, put_text(begin_record(recorder, RECORD_STRING), text));
	return number;
}

static u64 write_binary(struct recorder *recorder, const struct binary *binary)
{
	u64 number;

	if (enrol(&recorder->binaries, binary, &number)) {
		u64 path = write_string(recorder, binary->path);
		u64 fields[] = { binary->kind, path, write_string(recorder, binary->build_id),
				 binary->word, binary->big_endian, binary->text_start,
				 binary->text_end, binary->text_offset, binary->language };

		write_numbers(recorder, RECORD_BINARY, fields,
			      ARRAY_SIZE(fields) - !binary->language);
	}
	return number;
}

static u64 *source_fields(struct recorder *recorder, u64 *field, const struct source_frame *source)
{
	*field++ = write_string(recorder, source->name);
	*field++ = write_string(recorder, source->linkage_name);
	*field++ = write_string(recorder, source->file);
	*field++ = source->line;
	return field;
}

static void write_location(struct recorder *recorder, enum record_type type, u64 first_field,
			   const struct frame *frame)
{
	const struct location *location = &frame->location;
	u32 nr_inlined = MIN(location->nr_inlined, INLINED_MAX);
	u64 fields[7 + 5 * (1 + INLINED_MAX)];
	u64 *field = fields, *required;

	*field++ = first_field;
	*field++ = write_binary(recorder, location->binary);
	*field++ = location->function_start;
	*field++ = location->address - location->function_start;
	*field++ = location->named;
	field = source_fields(recorder, field, &location->function);
	*field++ = nr_inlined;
	for (u32 i = 0; i < nr_inlined; i++)
		field = source_fields(recorder, field, &location->inlined[i]);
	if (type == RECORD_RENAME)
		*field++ = frame->flags;

	required = field;
	*field++ = location->function.start_line;
	for (u32 i = 0; i < nr_inlined; i++)
		*field++ = location->inlined[i].start_line;
	while (field > required && !field[-1])
		field--;
	write_numbers(recorder, type, fields, field - fields);
}

static void write_new_frames(struct recorder *recorder, const struct named_part *part)
{
	for (u32 i = 0; i < part->nr_frames; i++) {
		const struct frame *frame = part->frames[i];

		if (likely(number_of(&recorder->frames, frame->id)))
			continue;
		write_location(recorder, RECORD_FRAME, frame->flags, frame);
		give_number(&recorder->frames, frame->id);
		if (frame->location.binary->kind != BINARY_KERNEL && !frame->location.named &&
		    !(frame->flags & STACKPROF_FRAME_OBJECT))
			g_array_append_vals(recorder->jit_frames,
					    &(struct jit_frame){ frame, frame->revision }, 1);
	}
}

/* Returns NULL at a frame that is not in the file yet. */
static u8 *put_part(struct numbering frames, u8 *at, struct named_part part)
{
	at = put_varint(put_varint(at, part.end), part.nr_frames);
	for (size_t i = 0; i < part.nr_frames; i++) {
		const u32 number = number_of(&frames, part.frames[i]->id);

		if (unlikely(!number))
			return NULL;
		at = put_varint(at, number - 1);
	}
	return at;
}

static u8 *put_stack(struct recorder *recorder, const struct stack *stack)
{
	u8 *at = put_part(recorder->frames, begin_record(recorder, RECORD_STACK), stack->kernel);

	return at ? put_part(recorder->frames, at, stack->user) : NULL;
}

static u32 write_stack(struct recorder *recorder, const struct stack *stack)
{
	u8 *at;

	if (MAX(stack->kernel.nr_frames, stack->user.nr_frames) > STACKPROF_MAX_DEPTH) {
		if (!recorder->chunks.failure)
			fail(&recorder->chunks.failure, "a stack has more than %d frames",
			     STACKPROF_MAX_DEPTH);
		return 1;
	}
	while (!(at = put_stack(recorder, stack))) {
		write_new_frames(recorder, &stack->kernel);
		write_new_frames(recorder, &stack->user);
	}
	end_record(recorder, at);
	return give_number(&recorder->stacks, stack->id);
}

static u32 write_thread(struct recorder *recorder, const struct thread *thread)
{
	u64 fields[5 + 2 * THREAD_TAGS_MAX] = { thread->pid, thread->tid,
					 write_string(recorder, thread->comm) };
	u64 *field = fields + 3;
	size_t nr_tags = 0;

	while (thread->tags && thread->tags[nr_tags].key && nr_tags < THREAD_TAGS_MAX)
		nr_tags++;
	if (thread->cgroup || nr_tags)
		*field++ = thread->cgroup ? 1 + write_string(recorder, thread->cgroup->path) : 0;
	if (nr_tags)
		*field++ = nr_tags;
	for (size_t i = 0; i < nr_tags; i++) {
		*field++ = write_string(recorder, thread->tags[i].key);
		*field++ = write_string(recorder, thread->tags[i].value);
	}
	write_numbers(recorder, RECORD_THREAD, fields, field - fields);
	return give_number(&recorder->threads, thread->id);
}

static inline bool healthy(const struct recorder *recorder, GError **error)
{
	if (likely(!recorder->chunks.failure))
		return true;
	g_propagate_error(error, g_error_copy(recorder->chunks.failure));
	return false;
}

/* @stack is its number in the file. */
static inline u8 *begin_sample(struct recorder *recorder, u32 stack, u64 time)
{
	const u64 elapsed = time - recorder->previous.time;

	recorder->previous.time = time;
	recorder->nr_samples++;
	return put_varint(put_varint(begin_record(recorder, RECORD_SAMPLE), stack),
			  zigzag(elapsed));
}

static __attribute_noinline__ bool add_in_full(struct recorder *recorder,
					       const struct named_sample *sample, GError **error)
{
	const struct named_sample *previous = &recorder->previous;
	u32 stack = number_of(&recorder->stacks, sample->stack->id) ?:
		    write_stack(recorder, sample->stack);
	u32 thread = number_of(&recorder->threads, sample->thread->id) ?:
		     write_thread(recorder, sample->thread);
	bool other_event = sample->event != previous->event;
	bool other_weight = other_event || sample->weight != previous->weight ||
			    sample->flags != previous->flags;
	u8 *at = begin_sample(recorder, stack - 1, sample->time);

	if (other_weight || sample->thread != previous->thread || sample->cpu != previous->cpu)
		at = put_varint(put_varint(at, thread - 1), sample->cpu);
	if (other_weight)
		at = put_varint(put_varint(at, sample->weight), sample->flags);
	if (other_event)
		*at++ = sample->event;
	end_record(recorder, at);
	recorder->previous = *sample;
	return healthy(recorder, error);
}

/* Many a sample differs from the one before only in its time, and in a stack that is known. */
bool recorder_add(struct recorder *recorder, const struct named_sample *sample, GError **error)
{
	const u32 stack = number_of(&recorder->stacks, sample->stack->id);
	const struct named_sample *previous = &recorder->previous;
	u8 *const record = recorder->end;

	if (!stack || sample->thread != previous->thread || sample->cpu != previous->cpu ||
	    sample->weight != previous->weight || sample->flags != previous->flags ||
	    sample->event != previous->event || record - recorder->records >= CHUNK_FULL)
		return add_in_full(recorder, sample, error);

	recorder->end = begin_sample(recorder, stack - 1, sample->time);
	record[1] = recorder->end - (record + 2);
	return true;
}

static void write_changes(struct recorder *recorder, const struct losses *losses)
{
	for (u32 i = 0; i < recorder->jit_frames->len; i++) {
		struct jit_frame *jit = &g_array_index(recorder->jit_frames, struct jit_frame, i);

		if (jit->revision != jit->frame->revision)
			write_location(recorder, RECORD_RENAME,
				       number_of(&recorder->frames, jit->frame->id) - 1,
				       jit->frame);
		jit->revision = jit->frame->revision;
	}
	for (u32 i = 0; i < recorder->nr_events; i++) {
		if (memcmp(&losses[i], &recorder->losses[i], sizeof(*losses)) != 0)
			write_numbers(recorder, RECORD_LOSSES,
				      (u64[]){ losses[i].lost, losses[i].throttled, i }, i ? 3 : 2);
		recorder->losses[i] = losses[i];
	}
}

bool recorder_flush(struct recorder *recorder, const struct losses *losses, GError **error)
{
	write_changes(recorder, losses);
	end_chunk(recorder);
	return healthy(recorder, error);
}

bool recorder_finish(struct recorder *recorder, const struct losses *losses, GError **error)
{
	write_changes(recorder, losses);
	write_numbers(recorder, RECORD_END, &recorder->nr_samples, 1);
	end_chunk(recorder);
	return healthy(recorder, error);
}

static void forget_numbers(struct numbering *numbering)
{
	g_clear_pointer(&numbering->by_id, g_free);
	numbering->size = 0;
}

void recorder_forget(struct recorder *recorder, bool frames_too)
{
	forget_numbers(&recorder->threads);
	forget_numbers(&recorder->stacks);
	recorder->previous.thread = NULL;
	if (!frames_too)
		return;
	forget_numbers(&recorder->frames);
	g_hash_table_remove_all(recorder->strings.numbers);
	g_hash_table_remove_all(recorder->binaries.numbers);
	g_array_set_size(recorder->jit_frames, 0);
}

static gboolean write_note(void *key, void *value, void *recorder)
{
	end_record(recorder, put_text(put_text(begin_record(recorder, RECORD_NOTE), key), value));
	return FALSE;
}

static void write_tag(void *recorder, const char *key, const char *value)
{
	end_record(recorder, put_text(put_text(begin_record(recorder, RECORD_LABEL), key), value));
}

static void write_metadata(struct recorder *recorder, const struct metadata *metadata)
{
	for (u32 i = 0; i < metadata->nr_events; i++) {
		const struct event *event = &metadata->events[i];
		u8 *at = put_text(begin_record(recorder, RECORD_SOURCE), event->name);

		at = put_varint(put_varint(at, event->unit), event->off_cpu);
		at = put_varint(put_varint(at, event->frequency), event->period);
		at = put_varint(put_varint(at, metadata->start), metadata->origin);
		if (event_has_waits(event))
			at = put_varint(put_varint(at, event->wall), !event->misses_blocked);
		end_record(recorder, at);
	}
	if (metadata->notes)
		g_tree_foreach(metadata->notes, write_note, recorder);
	tags_foreach(metadata, NULL, write_tag, recorder);
	end_chunk(recorder);
}

static u32 lowest_version(const struct metadata *metadata)
{
	for (u32 i = 0; i < metadata->nr_events; i++)
		if (metadata->events[i].wall || metadata->events[i].unit >= WEIGHT_HITS)
			return 3;
	return metadata->nr_events > 1 ? 2 : 1;
}

struct recorder *recorder_new(int fd, const char *path, const struct metadata *metadata,
			      GError **error)
{
	struct recorder *recorder = g_new0(struct recorder, 1);

	recorder->records = g_malloc(CHUNK_MAX);
	recorder->end = recorder->records;
	recorder->strings.numbers = g_hash_table_new(NULL, NULL);
	recorder->binaries.numbers = g_hash_table_new(NULL, NULL);
	recorder->jit_frames = g_array_new(FALSE, FALSE, sizeof(struct jit_frame));
	recorder->nr_events = metadata->nr_events;
	chunk_writer_start(&recorder->chunks, fd, path, lowest_version(metadata));
	write_metadata(recorder, metadata);
	if (!healthy(recorder, error))
		g_clear_pointer(&recorder, recorder_free);
	return recorder;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	chunk_writer_clear(&recorder->chunks);
	g_hash_table_unref(recorder->strings.numbers);
	g_hash_table_unref(recorder->binaries.numbers);
	g_array_unref(recorder->jit_frames);
	g_free(recorder->threads.by_id);
	g_free(recorder->stacks.by_id);
	g_free(recorder->frames.by_id);
	g_free(recorder->records);
	g_free(recorder);
}
