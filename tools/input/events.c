// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>

#include "tools/base/error.h"
#include "tools/input/events.h"

enum event_id { SAMPLE, FRAMES, OBJECT, MODULE, RUN, NR_EVENTS };

static const char *const event_names[NR_EVENTS] = {
	"stackprof_sample", "stackprof_frames", "stackprof_object", "stackprof_module",
	"stackprof_run",
};

/* The place of each field, looked up by name so that later modules can add some. */
struct layout {
	u32 weight, seq, pid, tid, nr_kernel, nr_user, comm, kernel_end, user_end, flags;
	u32 kernel, user;
	u32 more_seq, more_first, more_kernel, more_user;
	u32 ino, size, mtime_ns, id, dev, generation, kind, abi, path, build_id;
	u32 module_start, module_size, module_name;
	u32 period, version, frequency, event;
};

#define AT(member)	offsetof(struct layout, member)

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that reads best. */
static const struct {
	enum event_id event;
	const char *name;
	u8 size;
	u8 place;
	bool optional;
} fields[] = {
	{ SAMPLE, "weight", 8, AT(weight) },
	{ SAMPLE, "seq", 4, AT(seq) },
	{ SAMPLE, "pid", 4, AT(pid) },
	{ SAMPLE, "tid", 4, AT(tid) },
	{ SAMPLE, "nr_kernel", 2, AT(nr_kernel) },
	{ SAMPLE, "nr_user", 2, AT(nr_user) },
	{ SAMPLE, "comm", STACKPROF_COMM_LEN, AT(comm) },
	{ SAMPLE, "kernel_end", 1, AT(kernel_end) },
	{ SAMPLE, "user_end", 1, AT(user_end) },
	{ SAMPLE, "flags", 2, AT(flags) },
	{ SAMPLE, "kernel", 4, AT(kernel) },
	{ SAMPLE, "user", 4, AT(user) },
	{ FRAMES, "seq", 4, AT(more_seq) },
	{ FRAMES, "first", 4, AT(more_first) },
	{ FRAMES, "kernel", 4, AT(more_kernel) },
	{ FRAMES, "user", 4, AT(more_user) },
	{ OBJECT, "ino", 8, AT(ino) },
	{ OBJECT, "size", 8, AT(size) },
	{ OBJECT, "mtime_ns", 8, AT(mtime_ns) },
	{ OBJECT, "id", 4, AT(id) },
	{ OBJECT, "dev", 4, AT(dev) },
	{ OBJECT, "generation", 4, AT(generation) },
	{ OBJECT, "kind", 2, AT(kind) },
	{ OBJECT, "abi", 2, AT(abi) },
	{ OBJECT, "path", 4, AT(path) },
	{ OBJECT, "build_id", 4, AT(build_id), .optional = true },
	{ MODULE, "start", 8, AT(module_start) },
	{ MODULE, "size", 8, AT(module_size) },
	{ MODULE, "name", 4, AT(module_name) },
	{ RUN, "period", 8, AT(period) },
	{ RUN, "version", 4, AT(version) },
	{ RUN, "frequency", 4, AT(frequency) },
	{ RUN, "event", STACKPROF_TRACE_EVENT_LEN, AT(event) },
};

/* A sample that spans several events. */
struct unfinished {
	struct sample sample;
	u32 seq;
	u32 nr_frames;
	u64 frames[];
};

struct event_decoder {
	struct event_handlers handlers;
	struct layout layout;
	int type[NR_EVENTS];
	size_t least_size[NR_EVENTS];
	bool swap;
	u64 damaged;
	struct unfinished *unfinished[EVENT_MAX_CPUS];
	u64 frames[2 * STACKPROF_MAX_DEPTH];
};

struct raw_event {
	const u8 *data;
	size_t size;
	bool swap;
};

static inline u64 number(const struct raw_event *event, u32 offset, size_t size)
{
	const u8 *at = event->data + offset;
	u16 half;
	u32 word;
	u64 wide;

	switch (size) {
	case sizeof(half):
		memcpy(&half, at, size);
		return event->swap ? bswap_16(half) : half;
	case sizeof(word):
		memcpy(&word, at, size);
		return event->swap ? bswap_32(word) : word;
	default:
		memcpy(&wide, at, sizeof(wide));
		return event->swap ? bswap_64(wide) : wide;
	}
}

/* A dynamic array's field holds its length above its offset. */
static inline const void *array(const struct raw_event *event, u32 field, size_t *size)
{
	u32 location = number(event, field, 4), offset = location & 0xffff;

	*size = location >> 16;
	return offset + *size <= event->size ? event->data + offset : NULL;
}

static const char *string(const struct raw_event *event, u32 field)
{
	size_t size;
	const char *text = array(event, field, &size);

	return text && memchr(text, 0, size) ? text : NULL;
}

/* Events are aligned to only 4 bytes, so frames are copied out. */
static inline bool append_frames(const struct raw_event *event, u32 field, u64 *frames,
				 u32 *count, u32 limit)
{
	size_t size;
	const void *from = array(event, field, &size);
	u32 more = size / sizeof(u64);

	if (!from || more > limit - *count)
		return false;
	if (more)
		memcpy(frames + *count, from, more * sizeof(u64));
	for (u32 i = 0; event->swap && i < more; i++)
		frames[*count + i] = bswap_64(frames[*count + i]);
	*count += more;
	return true;
}

static bool damaged(struct event_decoder *decoder)
{
	decoder->damaged++;
	return true;
}

static bool deliver(struct event_decoder *decoder, struct sample *sample, const u64 *frames,
		    u32 seq)
{
	sample->kernel.frames = frames;
	sample->user.frames = frames + sample->kernel.nr_frames;
	return decoder->handlers.sample(decoder->handlers.context, sample, seq);
}

static bool decode_sample(struct event_decoder *decoder, const struct raw_event *event, u32 cpu,
			  u64 time)
{
	const struct layout *at = &decoder->layout;
	const u32 seq = number(event, at->seq, 4);
	struct unfinished *unfinished;
	struct sample sample = {
		.time = time,
		.weight = number(event, at->weight, 8),
		.pid = number(event, at->pid, 4),
		.tid = number(event, at->tid, 4),
		.cpu = cpu,
		.flags = number(event, at->flags, 2),
		.kernel = { NULL, number(event, at->nr_kernel, 2), event->data[at->kernel_end] },
		.user = { NULL, number(event, at->nr_user, 2), event->data[at->user_end] },
	};
	const u32 total = sample.kernel.nr_frames + sample.user.nr_frames;
	u32 count = 0;

	memcpy(sample.comm, event->data + at->comm, sizeof(sample.comm) - 1);
	if (sample.kernel.nr_frames > STACKPROF_MAX_DEPTH ||
	    sample.user.nr_frames > STACKPROF_MAX_DEPTH ||
	    !append_frames(event, at->kernel, decoder->frames, &count, total) ||
	    !append_frames(event, at->user, decoder->frames, &count, total))
		return damaged(decoder);
	if (likely(count == total))
		return deliver(decoder, &sample, decoder->frames, seq);

	/* One that was still waiting has lost its end, and the module has counted it. */
	unfinished = g_realloc(decoder->unfinished[cpu], sizeof(*unfinished) + total * sizeof(u64));
	*unfinished = (struct unfinished){ sample, seq, count };
	memcpy(unfinished->frames, decoder->frames, count * sizeof(u64));
	decoder->unfinished[cpu] = unfinished;
	return true;
}

static bool decode_frames(struct event_decoder *decoder, const struct raw_event *event, u32 cpu)
{
	g_autofree struct unfinished *sample = g_steal_pointer(&decoder->unfinished[cpu]);
	const struct layout *at = &decoder->layout;
	u32 total;

	if (!sample || sample->seq != number(event, at->more_seq, 4) ||
	    sample->nr_frames != number(event, at->more_first, 4))
		return true;

	total = sample->sample.kernel.nr_frames + sample->sample.user.nr_frames;
	if (!append_frames(event, at->more_kernel, sample->frames, &sample->nr_frames, total) ||
	    !append_frames(event, at->more_user, sample->frames, &sample->nr_frames, total))
		return damaged(decoder);
	if (sample->nr_frames == total)
		return deliver(decoder, &sample->sample, sample->frames, sample->seq);

	decoder->unfinished[cpu] = g_steal_pointer(&sample);
	return true;
}

static bool decode_object(struct event_decoder *decoder, const struct raw_event *event)
{
	const struct layout *at = &decoder->layout;
	const char *path = string(event, at->path);
	const char *build_id = at->build_id ? string(event, at->build_id) : "";
	struct stackprof_object object = {
		.id = number(event, at->id, 4),
		.kind = number(event, at->kind, 2),
		.abi = number(event, at->abi, 2),
		.dev = number(event, at->dev, 4),
		.generation = number(event, at->generation, 4),
		.ino = number(event, at->ino, 8),
		.size = number(event, at->size, 8),
		.mtime_ns = (s64)number(event, at->mtime_ns, 8),
	};

	if (!path || !build_id)
		return damaged(decoder);
	g_strlcpy(object.path, path, sizeof(object.path));
	decoder->handlers.object(decoder->handlers.context, &object, build_id);
	return true;
}

static bool decode_module(struct event_decoder *decoder, const struct raw_event *event)
{
	const struct layout *at = &decoder->layout;
	const char *name = string(event, at->module_name);

	if (!name)
		return damaged(decoder);
	decoder->handlers.module(decoder->handlers.context, name,
				 number(event, at->module_start, 8),
				 number(event, at->module_size, 8));
	return true;
}

static bool decode_run(struct event_decoder *decoder, const struct raw_event *event)
{
	const struct layout *at = &decoder->layout;
	struct trace_run run = {
		.version = number(event, at->version, 4),
		.period = number(event, at->period, 8),
		.frequency = number(event, at->frequency, 4),
	};

	memcpy(run.event, event->data + at->event, sizeof(run.event) - 1);
	decoder->handlers.run(decoder->handlers.context, &run);
	return true;
}

bool events_decode(struct event_decoder *decoder, u32 cpu, u64 time, const void *data, size_t size)
{
	const struct raw_event event = { data, size, decoder->swap };
	enum event_id id = SAMPLE;
	int type;

	if (size < sizeof(u16) || cpu >= EVENT_MAX_CPUS)
		return damaged(decoder);
	type = (int)number(&event, 0, sizeof(u16));
	while (id < NR_EVENTS && decoder->type[id] != type)
		id++;
	if (id < NR_EVENTS && size < decoder->least_size[id])
		return damaged(decoder);

	switch (id) {
	case SAMPLE:
		return decode_sample(decoder, &event, cpu, time);
	case FRAMES:
		return decode_frames(decoder, &event, cpu);
	case OBJECT:
		return !decoder->handlers.object || decode_object(decoder, &event);
	case MODULE:
		return !decoder->handlers.module || decode_module(decoder, &event);
	case RUN:
		return !decoder->handlers.run || decode_run(decoder, &event);
	default:
		return true;
	}
}

u64 events_damaged(const struct event_decoder *decoder)
{
	return decoder->damaged;
}

static bool find_fields(struct event_decoder *decoder, struct tep_handle *tep, GError **error)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const enum event_id id = fields[i].event;
		const struct tep_format_field *field;
		struct tep_event *event;

		event = tep_find_event_by_name(tep, EVENT_SYSTEM, event_names[id]);
		/* trace-cmd saves the formats of only the events that it was asked for. */
		decoder->type[id] = event ? event->id : -1;
		if (!event && id == SAMPLE)
			return fail(error, "the trace has no stackprof events");
		if (!event)
			continue;

		field = tep_find_field(event, fields[i].name);
		if (!field && fields[i].optional)
			continue;
		if (!field || field->size != fields[i].size || field->offset < 0)
			return fail(error, "%s is from another version: its field %s differs",
				    event_names[id], fields[i].name);
		*(u32 *)((char *)&decoder->layout + fields[i].place) = field->offset;
		decoder->least_size[id] = MAX(decoder->least_size[id],
					      (size_t)field->offset + field->size);
	}
	return true;
}

struct event_decoder *events_new(struct tep_handle *tep, const struct event_handlers *handlers,
				 GError **error)
{
	struct event_decoder *decoder = g_new0(struct event_decoder, 1);

	decoder->handlers = *handlers;
	decoder->swap = tep_is_file_bigendian(tep) != (G_BYTE_ORDER == G_BIG_ENDIAN);
	if (find_fields(decoder, tep, error))
		return decoder;
	g_free(decoder);
	return NULL;
}

void events_free(struct event_decoder *decoder)
{
	for (size_t cpu = 0; decoder && cpu < EVENT_MAX_CPUS; cpu++)
		g_free(decoder->unfinished[cpu]);
	g_free(decoder);
}
