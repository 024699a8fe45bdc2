// SPDX-License-Identifier: GPL-2.0
#include "tools/runtime/definitions.h"
#include "tools/symbols/match.h"

#define MAX_CACHE_BYTES		(16U << 20)
#define MAX_SOURCE_BYTES	(64U << 20)
#define UNREADABLE		"[unreadable]"

/**
 * struct definition - a function or a site
 * @id: as translated frames have it
 * @users: slots and sites that refer to it
 * @key: its record, less what differs between equal ones
 * @function: its parts are NULL in a site
 * @nr_frames: in a site, entries in @frames
 * @frames: translated, the innermost first
 */
struct definition {
	u32 id;
	u32 users;
	GBytes *key;
	struct function function;
	u32 nr_frames;
	u64 frames[];
};

struct slot {
	struct definition *definition;
	u32 serial;
};

/* @slots has STACKPROF_SERIALS for each ring, once that has defined anything. */
struct definitions {
	read_object_fn read;
	void *context;
	u32 nr_rings;
	struct slot **slots;
	GHashTable *by_key;
	GHashTable *by_id;
	u32 last_id;
	GHashTable *cache;
	size_t cache_bytes;

	struct binary binaries[NR_LANGUAGES];
	struct location location;
	struct source_frame sources[STACKPROF_MAX_INLINED];
};

static struct definition *by_frame(const struct definitions *definitions, u64 frame)
{
	return g_hash_table_lookup(definitions->by_id,
				   GUINT_TO_POINTER(stackprof_frame_serial(frame)));
}

static void destroy(struct definitions *definitions, struct definition *definition)
{
	g_hash_table_remove(definitions->by_id, GUINT_TO_POINTER(definition->id));
	g_hash_table_remove(definitions->by_key, definition->key);
	for (size_t i = 0; i < STACKPROF_NR_ROLES && definition->function.parts[i]; i++)
		g_string_free(definition->function.parts[i], TRUE);
	g_bytes_unref(definition->function.extra);
	g_bytes_unref(definition->key);
	g_free(definition);
}

/* The frames of a site are of functions, which use nothing themselves. */
static void release(struct definitions *definitions, struct definition *definition)
{
	if (!definition || --definition->users)
		return;
	for (u32 i = 0; i < definition->nr_frames; i++) {
		struct definition *used = by_frame(definitions, definition->frames[i]);

		if (!--used->users)
			destroy(definitions, used);
	}
	destroy(definitions, definition);
}

/* Takes over @key. Sets @is_new if the caller has to fill it in. */
static struct definition *intern(struct definitions *definitions, GBytes *key, u32 nr_frames,
				 bool *is_new)
{
	struct definition *definition = g_hash_table_lookup(definitions->by_key, key);

	*is_new = !definition;
	if (definition) {
		g_bytes_unref(key);
		return definition;
	}
	definition = g_malloc0(sizeof(*definition) + nr_frames * sizeof(u64));
	do {
		definitions->last_id = definitions->last_id % STACKPROF_SERIAL_MASK + 1;
	} while (g_hash_table_contains(definitions->by_id, GUINT_TO_POINTER(definitions->last_id)));
	definition->id = definitions->last_id;
	definition->key = key;
	g_hash_table_insert(definitions->by_key, key, definition);
	g_hash_table_insert(definitions->by_id, GUINT_TO_POINTER(definition->id), definition);
	return definition;
}

static u64 read_count(struct definitions *definitions, u32 pid, const struct stackprof_piece *piece)
{
	const u32 at = piece->offset - piece->length_back;
	u64 wide = 0;
	u16 narrow = 0;

	if (piece->length_size == sizeof(wide))
		definitions->read(definitions->context, piece->object, pid, at, &wide,
				  sizeof(wide));
	else
		definitions->read(definitions->context, piece->object, pid, at, &narrow,
				  sizeof(narrow));
	return wide | narrow;
}

GBytes *definitions_read(struct definitions *definitions, const struct function *function,
			 const struct stackprof_piece *piece)
{
	const u32 pid = function->head.pid;
	const u64 most = piece->role == STACKPROF_ROLE_SOURCE ? MAX_SOURCE_BYTES :
			 piece->role == STACKPROF_ROLE_LINES ? STACKPROF_MAX_LINES :
							       STACKPROF_MAX_TEXT;
	u64 size = piece->length_size ? read_count(definitions, pid, piece) : piece->size;
	g_autofree void *bytes = NULL;

	size = MIN(size, most);
	bytes = g_malloc(size);
	if (!size || !definitions->read(definitions->context, piece->object, pid, piece->offset,
					bytes, size))
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

static gunichar character_at(const u8 *bytes, u8 unit)
{
	u32 wide = 0;
	u16 narrow = 0;

	if (unit == sizeof(wide))
		memcpy(&wide, bytes, sizeof(wide));
	else if (unit == sizeof(narrow))
		memcpy(&narrow, bytes, sizeof(narrow));
	return unit == 1 ? *bytes : wide | narrow;
}

/* Half of a surrogate pair comes out as three bytes, which reports show as escapes. */
static void append_text(GString *text, const u8 *bytes, size_t size, u8 unit)
{
	if (unit != 1 && unit != 2 && unit != 4) {
		g_string_append_len(text, (const char *)bytes, size);
		return;
	}
	for (size_t at = 0; at + unit <= size; at += unit) {
		gunichar character = character_at(bytes + at, unit);
		const gunichar next = at + 2 * unit <= size ?
				      character_at(bytes + at + unit, unit) : 0;

		if (character >> 10 == 0x36 && next >> 10 == 0x37) {
			character = 0x10000 + ((character & 0x3ff) << 10 | (next & 0x3ff));
			at += unit;
		}
		g_string_append_unichar(text, character <= 0x10ffff ? character : 0xfffd);
	}
}

static void read_pieces(struct definitions *definitions, struct function *function, const u8 *at,
			const u8 *end)
{
	while (end - at >= (ptrdiff_t)sizeof(struct stackprof_piece)) {
		const struct stackprof_piece *piece = (const void *)at;
		g_autoptr(GBytes) bytes = NULL;

		at += sizeof(*piece);
		if (piece->role >= STACKPROF_NR_ROLES || (!piece->object && piece->size > end - at))
			return;
		if (!piece->object) {
			append_text(function->parts[piece->role], at, piece->size, piece->unit);
			at += MIN(piece->size + (-piece->size % sizeof(u64)), end - at);
		} else if (piece->role == STACKPROF_ROLE_SOURCE) {
			function->source = *piece;
		} else {
			bytes = definitions_read(definitions, function, piece);
			if (bytes)
				append_text(function->parts[piece->role],
					    g_bytes_get_data(bytes, NULL),
					    g_bytes_get_size(bytes), piece->unit);
		}
	}
}

static struct definition *take_function(struct definitions *definitions,
					const struct stackprof_function *record)
{
	const size_t size = record->record.size;
	struct stackprof_function *key;
	struct definition *definition;
	struct function *function;
	bool is_new;

	if (size < sizeof(*record) || record->runtime >= STACKPROF_NR_RUNTIMES)
		return NULL;
	key = g_memdup2(record, size);
	key->serial = 0;
	/* A source file is looked for where its process sees it. */
	if (!key->source_length)
		key->pid = 0;
	definition = intern(definitions, g_bytes_new_take(key, size), 0, &is_new);
	if (!is_new)
		return definition;

	function = &definition->function;
	function->head = *record;
	for (size_t i = 0; i < STACKPROF_NR_ROLES; i++)
		function->parts[i] = g_string_new(NULL);
	read_pieces(definitions, function, (const u8 *)(record + 1), (const u8 *)record + size);
	if (!(record->flags & STACKPROF_FUNCTION_STUB) && known_runtimes[record->runtime]->complete)
		known_runtimes[record->runtime]->complete(definitions, function);
	return definition;
}

static struct definition *take_site(struct definitions *definitions, u32 ring,
				    const struct stackprof_site *record)
{
	const size_t size = record->record.size;
	g_autofree struct stackprof_site *key = g_memdup2(record, size);
	const u64 *frames = key->frames;
	struct definition *definition, *used;
	bool is_new;

	if (size < sizeof(*record) || record->nr_frames - 1 >= STACKPROF_MAX_INLINED ||
	    size != sizeof(*record) + record->nr_frames * sizeof(u64))
		return NULL;
	key->serial = 0;
	definitions_translate(definitions, ring, key->frames, record->nr_frames);
	for (u32 i = 0; i < record->nr_frames; i++) {
		used = by_frame(definitions, frames[i]);
		if (!used || used->nr_frames)
			return NULL;
	}
	definition = intern(definitions, g_bytes_new(key, size), record->nr_frames, &is_new);
	for (; is_new && definition->nr_frames < record->nr_frames; frames++) {
		by_frame(definitions, *frames)->users++;
		definition->frames[definition->nr_frames++] = *frames;
	}
	return definition;
}

void definitions_take(struct definitions *definitions, u32 ring,
		      const struct stackprof_record *record)
{
	const struct stackprof_site *numbered = (const void *)record;
	struct definition *definition;
	u32 count;

	if (record->size < sizeof(*numbered))
		return;
	definition = record->type == STACKPROF_RECORD_SITE ?
		     take_site(definitions, ring, numbered) :
		     take_function(definitions, (const void *)record);
	if (definition)
		definition->users++;
	if (!definitions->slots[ring])
		definitions->slots[ring] = g_new0(struct slot, STACKPROF_SERIALS);

	count = MIN(1 + record->size / STACKPROF_BYTES_PER_SERIAL, STACKPROF_SERIALS);
	for (u32 i = 0; i < count; i++) {
		struct slot *slot = &definitions->slots[ring][(numbered->serial + i) %
							      STACKPROF_SERIALS];

		release(definitions, slot->definition);
		*slot = (struct slot){ i ? NULL : definition,
				       numbered->serial & STACKPROF_SERIAL_MASK };
	}
}

/* A translated frame counts as one in a file, since it means the same in every process. */
void definitions_translate(const struct definitions *definitions, u32 ring, u64 *frames,
			   size_t count)
{
	const struct slot *slots = definitions->slots[ring], *slot;

	for (u64 *frame = frames; slots && frame != frames + count; frame++) {
		const u32 serial = stackprof_frame_serial(*frame);

		if (stackprof_frame_method(*frame) != STACKPROF_LANGUAGE)
			continue;
		slot = &slots[serial % STACKPROF_SERIALS];
		*frame = stackprof_language_frame(slot->definition && slot->serial == serial ?
						  slot->definition->id : 0,
						  stackprof_frame_position(*frame),
						  stackprof_frame_flags(*frame) |
						  STACKPROF_FRAME_OBJECT);
	}
}

/* Returns its language. */
static enum language describe(struct definitions *definitions, u64 frame,
			      struct source_frame *source)
{
	const struct definition *definition = by_frame(definitions, frame);
	const struct function *function;
	const struct runtime *runtime;

	*source = (struct source_frame){ UNREADABLE, "", "" };
	if (!definition)
		return LANGUAGE_NONE;
	function = &definition->function;
	runtime = known_runtimes[function->head.runtime];
	if (*function->parts[STACKPROF_ROLE_NAME]->str)
		source->name = function->parts[STACKPROF_ROLE_NAME]->str;
	else
		definitions->location.named = false;
	if ((function->head.flags & STACKPROF_FUNCTION_STUB) || !runtime->line)
		return LANGUAGE_NONE;

	source->file = function->parts[STACKPROF_ROLE_FILE]->str;
	source->start_line = runtime->line(function, 0);
	if (stackprof_frame_position(frame))
		source->line = runtime->line(function, stackprof_frame_position(frame));
	return runtime->language;
}

const struct location *definitions_locate(struct definitions *definitions, u64 frame)
{
	const struct definition *definition = by_frame(definitions, frame);
	const bool is_site = definition && definition->nr_frames;
	const u64 *frames = is_site ? definition->frames : &frame;
	struct location *location = &definitions->location;
	const u32 nr_inlined = is_site ? definition->nr_frames - 1 : 0;

	*location = (struct location){ .named = definition, .nr_inlined = nr_inlined,
				       .inlined = definitions->sources };
	for (u32 i = 0; i < nr_inlined; i++)
		describe(definitions, frames[nr_inlined - 1 - i], &definitions->sources[i]);
	location->binary = &definitions->binaries[describe(definitions, frames[nr_inlined],
							   &location->function)];
	return location;
}

GBytes *definitions_cached(const struct definitions *definitions, const char *key)
{
	GBytes *value = g_hash_table_lookup(definitions->cache, key);

	return value ? g_bytes_ref(value) : NULL;
}

void definitions_cache(struct definitions *definitions, const char *key, GBytes *value)
{
	if (definitions->cache_bytes > MAX_CACHE_BYTES) {
		g_hash_table_remove_all(definitions->cache);
		definitions->cache_bytes = 0;
	}
	definitions->cache_bytes += strlen(key) + g_bytes_get_size(value) + sizeof(GString) * 4;
	g_hash_table_insert(definitions->cache, g_strdup(key), g_bytes_ref(value));
}

struct definitions *definitions_new(u32 nr_rings, read_object_fn read, void *context)
{
	struct definitions *definitions = g_new0(struct definitions, 1);

	definitions->read = read;
	definitions->context = context;
	definitions->nr_rings = nr_rings;
	definitions->slots = g_new0(struct slot *, nr_rings);
	definitions->by_key = g_hash_table_new(g_bytes_hash, g_bytes_equal);
	definitions->by_id = g_hash_table_new(NULL, NULL);
	definitions->cache = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)g_bytes_unref);
	for (enum language i = 0; i < NR_LANGUAGES; i++) {
		definitions->binaries[i] = native_binary(BINARY_JIT, languages[i].path);
		definitions->binaries[i].language = i;
	}
	return definitions;
}

void definitions_free(struct definitions *definitions)
{
	if (!definitions)
		return;
	for (u32 ring = 0; ring < definitions->nr_rings; ring++) {
		for (u32 i = 0; definitions->slots[ring] && i < STACKPROF_SERIALS; i++)
			release(definitions, definitions->slots[ring][i].definition);
		g_free(definitions->slots[ring]);
	}
	g_hash_table_unref(definitions->by_key);
	g_hash_table_unref(definitions->by_id);
	g_hash_table_unref(definitions->cache);
	g_free(definitions->slots);
	g_free(definitions);
}
