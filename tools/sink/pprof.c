// SPDX-License-Identifier: GPL-2.0
/* The gzipped protocol buffer that pprof's profile.proto describes. */
#define ZLIB_CONST
#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/recording/layout.h"
#include "tools/sink/format.h"

/* Fields of the Profile message. Those of the smaller messages are given by position. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_SAMPLE_TYPE,
};

enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LOCATION_LINE = 4 };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

#define GZIP_WINDOW_BITS	(15 + 16)
#define DEFLATE_MEMORY_LEVEL	8

/* The parts of a message may come in any order, so each is written when first needed. */
struct pprof {
	const struct profile *profiles;
	u32 nr_events;
	GString *out;
	GHashTable *strings;
	struct pair_map ids;
	u64 last_id;
};

/* The second key in @ids, where it is not that of a function. */
enum { ID_MAPPING = 1, ID_FRAME, ID_MARKER };

static void put_number(GString *message, u64 value)
{
	u8 bytes[VARINT_MAX];

	g_string_append_len(message, (char *)bytes, put_varint(bytes, value) - bytes);
}

static void put_field(GString *message, unsigned int field, u64 value)
{
	put_number(message, field << 3 | WIRE_VARINT);
	put_number(message, value);
}

static void put_bytes(GString *message, unsigned int field, const char *bytes, size_t size)
{
	put_number(message, field << 3 | WIRE_BYTES);
	put_number(message, size);
	g_string_append_len(message, bytes, size);
}

/* Frees @inner. */
static void put_message(GString *message, unsigned int field, GString *inner)
{
	put_bytes(message, field, inner->str, inner->len);
	g_string_free(inner, TRUE);
}

static GString *new_message(const u64 *fields, size_t count)
{
	GString *message = g_string_new(NULL);

	for (size_t i = 0; i < count; i++)
		if (fields[i])
			put_field(message, i + 1, fields[i]);
	return message;
}

/* A message whose fields 1, 2 and so on are these numbers. */
#define MESSAGE(...) new_message((u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }) / 8)

static u64 string_index(struct pprof *pprof, const char *raw)
{
	g_autofree char *text = NULL;
	void *index;

	if (g_hash_table_lookup_extended(pprof->strings, raw, NULL, &index))
		return GPOINTER_TO_UINT(index);
	index = GUINT_TO_POINTER(g_hash_table_size(pprof->strings));
	g_hash_table_insert(pprof->strings, g_strdup(raw), index);
	text = text_printable(raw);
	put_bytes(pprof->out, PROFILE_STRING, text, strlen(text));
	return GPOINTER_TO_UINT(index);
}

/* Returns whether the id is new, and so must be defined. */
static bool claim_id(struct pprof *pprof, u64 a, u64 b, u64 *id)
{
	*id = GPOINTER_TO_SIZE(pair_map_get(&pprof->ids, a, b));
	if (*id)
		return false;
	*id = ++pprof->last_id;
	pair_map_set(&pprof->ids, a, b, GSIZE_TO_POINTER(*id));
	return true;
}

static u64 mapping_id(struct pprof *pprof, const struct binary *binary)
{
	u64 id;

	if (claim_id(pprof, (size_t)binary, ID_MAPPING, &id)) {
		u64 path = string_index(pprof, binary->path);
		u64 build_id = string_index(pprof, binary->build_id);

		/* It has functions, files, lines and inlining: pprof need not find the file. */
		put_message(pprof->out, PROFILE_MAPPING,
			    MESSAGE(id, binary->text_start, binary->text_end, binary->text_offset,
				    path, build_id, true, true, true, true));
	}
	return id;
}

static u64 function_id(struct pprof *pprof, const char *text, const char *symbol, const char *file,
		       u32 start_line)
{
	u64 name = string_index(pprof, text);
	u64 system_name = string_index(pprof, symbol);
	u64 source = string_index(pprof, file);
	u64 id;

	if (claim_id(pprof, system_name << 32 | source, name << 32 | start_line, &id))
		put_message(pprof->out, PROFILE_FUNCTION,
			    MESSAGE(id, name, system_name, source, start_line));
	return id;
}

/* Given a system name that is the same as the name, pprof would tidy both as C++. */
static GString *line_message(struct pprof *pprof, const struct frame *frame,
			     const struct source_frame *source)
{
	g_autofree char *name = function_text(source->name);
	g_autofree char *text = g_strconcat(frame->flags & STACKPROF_FRAME_GUESS ? "? " : "", name,
					    NULL);

	return MESSAGE(function_id(pprof, text, source->linkage_name, source->file,
				   source->start_line), source->line);
}

static u64 frame_id(struct pprof *pprof, const struct frame *frame)
{
	const struct location *location = &frame->location;
	GString *message;
	u64 id;

	if (!claim_id(pprof, frame->id, ID_FRAME, &id))
		return id;
	message = MESSAGE(id, mapping_id(pprof, location->binary), location->address);
	for (u32 i = location->nr_inlined; i--;)
		put_message(message, LOCATION_LINE,
			    line_message(pprof, frame, &location->inlined[i]));
	put_message(message, LOCATION_LINE, line_message(pprof, frame, &location->function));
	put_message(pprof->out, PROFILE_LOCATION, message);
	return id;
}

static u64 marker_id(struct pprof *pprof, const char *text)
{
	GString *message;
	u64 id;

	if (!claim_id(pprof, string_index(pprof, text), ID_MARKER, &id))
		return id;
	message = MESSAGE(id);
	put_message(message, LOCATION_LINE, MESSAGE(function_id(pprof, text, "", "", 0)));
	put_message(pprof->out, PROFILE_LOCATION, message);
	return id;
}

static void put_part(struct pprof *pprof, GString *locations, const struct named_part *part)
{
	for (u32 i = 0; i < part->nr_frames; i++)
		put_number(locations, frame_id(pprof, part->frames[i]));
	if (part_is_cut(part)) {
		g_autofree char *marker = g_strdup_printf("[cut:%s]", cut_reason_name(part->end));

		put_number(locations, marker_id(pprof, marker));
	}
}

static void put_label(struct pprof *pprof, GString *sample, const char *key, const char *text,
		      u64 number)
{
	u64 key_index = string_index(pprof, key);

	put_message(sample, SAMPLE_LABEL, MESSAGE(key_index, string_index(pprof, text), number));
}

/* Each event has a value of its own, which is 0 in the samples of the others. */
static void put_sample(struct pprof *pprof, u32 event, const struct row *row)
{
	bool calls = pprof->profiles[event].event->unit == WEIGHT_CALLS;
	GString *locations = g_string_new(NULL);
	GString *sample = g_string_new(NULL);

	if (wait_marker(row->flags))
		put_number(locations, marker_id(pprof, wait_marker(row->flags)));
	put_part(pprof, locations, &row->stack->kernel);
	put_part(pprof, locations, &row->stack->user);
	put_message(sample, SAMPLE_LOCATIONS, locations);
	put_field(sample, SAMPLE_VALUES, calls ? row->weight : row->samples);
	for (u32 i = 0; i < pprof->nr_events; i++)
		put_field(sample, SAMPLE_VALUES, i == event ? row->weight : 0);
	if (pprof->nr_events > 1)
		put_label(pprof, sample, "event", pprof->profiles[event].event->name, 0);
	put_label(pprof, sample, "thread", row->thread->comm, 0);
	put_label(pprof, sample, "pid", "", row->thread->pid);
	put_label(pprof, sample, "tid", "", row->thread->tid);
	put_message(pprof->out, PROFILE_SAMPLE, sample);
}

static void put_type(struct pprof *pprof, unsigned int field, const char *type, const char *unit)
{
	u64 type_index = string_index(pprof, type);

	put_message(pprof->out, field, MESSAGE(type_index, string_index(pprof, unit)));
}

static void put_comment(struct pprof *pprof, char *text)
{
	put_field(pprof->out, PROFILE_COMMENT, string_index(pprof, text));
	g_free(text);
}

static const char *type_of(const struct pprof *pprof, const struct event *event)
{
	if (event->off_cpu)
		return "off_cpu";
	if (pprof->nr_events > 1 && strcmp(event->name, "cpu-clock") != 0)
		return event->name;
	return event->unit == WEIGHT_NANOSECONDS ? "cpu" : event->name;
}

static const char *unit_of(const struct event *event)
{
	return event->unit == WEIGHT_NANOSECONDS ? "nanoseconds" : "count";
}

static void put_event(struct pprof *pprof, const struct profile *profile)
{
	g_autofree char **caveats = profile_caveats(profile);

	put_type(pprof, PROFILE_SAMPLE_TYPE, type_of(pprof, profile->event),
		 unit_of(profile->event));
	put_comment(pprof, profile_subtitle(profile));
	put_comment(pprof, totals_describe(&profile->totals));
	for (char **caveat = caveats; *caveat; caveat++)
		put_comment(pprof, *caveat);
}

static void put_description(struct pprof *pprof)
{
	const struct profile *profile = pprof->profiles;
	const struct event *event = profile->event;
	u64 period = event->period, origin = UINT64_MAX, last_time = 0;

	if (event->unit == WEIGHT_NANOSECONDS && !period && event->frequency)
		period = NSEC_PER_SEC / event->frequency;
	put_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_type(pprof, PROFILE_PERIOD_TYPE, type_of(pprof, event), unit_of(event));
	put_field(pprof->out, PROFILE_PERIOD, event->off_cpu ? 1 : period);
	put_field(pprof->out, PROFILE_TIME, profile->metadata->start);
	/* Otherwise pprof shows the last. */
	if (pprof->nr_events > 1)
		put_field(pprof->out, PROFILE_DEFAULT_SAMPLE_TYPE,
			  string_index(pprof, type_of(pprof, event)));
	put_comment(pprof, profile_title(profile));
	for (; profile < pprof->profiles + pprof->nr_events; profile++) {
		put_event(pprof, profile);
		origin = MIN(origin, profile->totals.samples ? profile->origin : origin);
		last_time = MAX(last_time, profile->last_time);
	}
	put_field(pprof->out, PROFILE_DURATION, last_time - MIN(origin, last_time));
}

static bool write_gzip(FILE *out, const GString *data, GError **error)
{
	z_stream stream = { .next_in = (const u8 *)data->str, .avail_in = data->len };
	u8 buffer[65536];
	int result;

	if (data->len > G_MAXINT32)
		return fail(error, "the profile is over 2 GiB, the limit of a protocol buffer");
	result = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			      DEFLATE_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
	while (result == Z_OK) {
		stream.next_out = buffer;
		stream.avail_out = sizeof(buffer);
		result = deflate(&stream, Z_FINISH);
		fwrite(buffer, 1, sizeof(buffer) - stream.avail_out, out);
	}
	deflateEnd(&stream);
	return result == Z_STREAM_END || fail(error, "cannot compress: %s", zError(result));
}

bool write_pprof(const struct report *report, GError **error)
{
	g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							      NULL);
	g_autoptr(GString) out = g_string_new(NULL);
	const struct binary *program = profile_program(report->profile);
	struct pprof pprof = { report->profile, report->profile->metadata->nr_events, out,
			       strings };

	string_index(&pprof, "");
	put_description(&pprof);
	/* pprof takes the first mapping for the program. */
	if (program)
		mapping_id(&pprof, program);
	for (u32 event = 0; event < pprof.nr_events; event++)
		for_each_row(&report->profile[event])
			put_sample(&pprof, event, row);
	pair_map_clear(&pprof.ids);
	return write_gzip(report->out, out, error);
}
