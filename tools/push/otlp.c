// SPDX-License-Identifier: GPL-2.0
/*
 * OTLP Profiles over HTTP. Each process is a resource, with a profile for each event. The names
 * of attributes are those of OpenTelemetry's semantic conventions.
 */
#include "tools/model/tags.h"
#include "tools/push/otlp_dictionary.h"
#include "tools/push/protocol.h"
#include "tools/sink/message.h"
#include "tools/sink/quantity.h"

#define MEDIA_TYPE		"application/x-protobuf"
#define PROFILE_ID_BYTES	16
#define SHA256_BYTES		32
/* A Collector takes 20 MiB by HTTP, but the next hop is often gRPC, which takes 4. */
#define MAX_BYTES		(3U << 20)

static const char *architecture_of(const char *machine)
{
	static const char *const names[][2] = {
		{ "x86_64", "amd64" }, { "aarch64", "arm64" }, { "i686", "x86" },
		{ "ppc64le", "ppc64" }, { "armv7l", "arm32" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!g_strcmp0(machine, names[i][0]))
			return names[i][1];
	return machine;
}

static void add_to_resource(struct dictionary *dictionary, Otlp__Resource *resource,
			    const char *key, const char *text, u32 number)
{
	Otlp__KeyValue *pair = resource->attributes[resource->n_attributes++];

	/* A key from a file may hold any byte, too. */
	pair->key = dictionary_value(dictionary, key, 0)->text;
	pair->value = dictionary_value(dictionary, text, number);
}

static bool has_tag(const struct origin *origin, const char *key)
{
	return origin->tags && g_tree_lookup(origin->tags, key);
}

static Otlp__Resource *new_resource(struct dictionary *dictionary, const struct metadata *metadata,
				    const struct origin *origin)
{
	const struct thread *thread = origin->thread;
	const struct cgroup cgroup = thread->cgroup ? *thread->cgroup : (struct cgroup){};
	const struct tag known[] = {
		{ "service.name", origin->service },
		{ "host.name", metadata_host(metadata) },
		{ "host.arch", architecture_of(metadata_get(metadata, "architecture")) },
		{ "os.type", "linux" },
		{ "os.version", metadata_get(metadata, "kernel") },
		{ "process.executable.path", origin->program },
		{ "process.linux.cgroup", cgroup.path },
		{ "systemd.unit.name", cgroup.unit },
		{ "container.id", cgroup.container },
		{ "k8s.pod.uid", cgroup.pod },
	};
	const size_t nr_tags = origin->tags ? g_tree_nnodes(origin->tags) : 0;
	struct arena *arena = &dictionary->numbering.arena;
	Otlp__Resource *resource = message_new(arena, &otlp__resource__descriptor);

	resource->attributes = message_array(arena, &otlp__key_value__descriptor,
					     ARRAY_SIZE(known) + 1 + nr_tags);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].value && !has_tag(origin, known[i].key))
			add_to_resource(dictionary, resource, known[i].key, known[i].value, 0);
	if (!has_tag(origin, "process.pid"))
		add_to_resource(dictionary, resource, "process.pid", NULL, thread->pid);
	for (GTreeNode *tag = origin->tags ? g_tree_node_first(origin->tags) : NULL; tag;
	     tag = g_tree_node_next(tag))
		add_to_resource(dictionary, resource, g_tree_node_key(tag), g_tree_node_value(tag),
				0);
	return resource;
}

static Otlp__Type *new_type(struct dictionary *dictionary, struct quantity quantity)
{
	Otlp__Type *type = message_new(&dictionary->numbering.arena, &otlp__type__descriptor);

	type->name = number_string(&dictionary->numbering, quantity.name);
	type->unit = number_string(&dictionary->numbering, quantity.unit);
	return type;
}

/* The same for the same samples, so that a store can tell when they come twice. */
static ProtobufCBinaryData profile_id(struct arena *arena, const struct part *run)
{
	const struct batch *batch = run->batch;
	const char *host = metadata_get(&batch->input.metadata, "host") ?: "";
	const u64 facts[] = { batch->start, batch->duration, batch->samples, run->count,
			      run->entries - (const struct entry *)batch->entries->data };
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	u8 *digest = arena_alloc(arena, SHA256_BYTES);
	size_t size = SHA256_BYTES;

	g_checksum_update(checksum, (const u8 *)facts, sizeof(facts));
	g_checksum_update(checksum, (const u8 *)host, strlen(host));
	g_checksum_get_digest(checksum, digest, &size);
	return (ProtobufCBinaryData){ PROFILE_ID_BYTES, digest };
}

static void set_samples(struct dictionary *dictionary, Otlp__Profile *profile,
			const struct part *run, bool counted)
{
	struct arena *arena = &dictionary->numbering.arena;
	const struct thread *thread = NULL;
	s32 *attributes = NULL;

	profile->n_samples = run->count;
	profile->samples = message_array(arena, &otlp__sample__descriptor, run->count);
	for (u32 i = 0; i < run->count; i++) {
		const struct entry *entry = &run->entries[i];
		const s64 value = counted ? entry->count : entry->row->weight;
		Otlp__Sample *sample = profile->samples[i];

		if (!attributes || thread != entry->row->thread) {
			thread = entry->row->thread;
			attributes = arena_alloc(arena, 2 * sizeof(*attributes));
			attributes[0] = dictionary_attribute(dictionary, "thread.name",
							     thread->comm, 0);
			attributes[1] = dictionary_attribute(dictionary, "thread.id", NULL,
							     thread->tid);
		}
		*sample = (Otlp__Sample){ sample->base, dictionary_stack(dictionary, entry->row),
					  .n_attributes = 2, .attributes = attributes,
					  .n_values = 1,
					  .values = arena_copy(arena, &value, sizeof(value)) };
	}
}

/*
 * Stores know CPU time as a count of samples, with a period. The counts are those of our reports,
 * and the period is the mean weight, so that their product is the time also after throttling.
 */
static void set_profile(struct dictionary *dictionary, Otlp__Profile *profile,
			const struct part *run)
{
	const struct profile *from = &run->batch->profiles[run->entries->event];
	const bool counted = event_is_cpu_time(from->metadata, from->event);
	u64 period;
	const struct quantity between = quantity_of_period(from->metadata, from->event, &period);

	profile->sample_type = new_type(dictionary, counted ? QUANTITY_SAMPLES :
						    quantity_of(from->metadata, from->event));
	/* Waits have no period, and Pyroscope knows them by that. */
	if (!from->event->off_cpu || from->event->wall) {
		profile->period_type = new_type(dictionary, between);
		profile->period = counted ? from->totals.weight / from->totals.samples :
					    period ?: 1;
	}
	profile->start = run->batch->start;
	profile->duration = run->batch->duration;
	profile->id = profile_id(&dictionary->numbering.arena, run);
	set_samples(dictionary, profile, run, counted);
}

/* @run is of one process and one event. */
static Otlp__ResourceProfiles *new_process(struct dictionary *dictionary, const struct part *run)
{
	struct arena *arena = &dictionary->numbering.arena;
	Otlp__ResourceProfiles *process = message_new(arena, &otlp__resource_profiles__descriptor);
	Otlp__ScopeProfiles *ours;

	process->resource = new_resource(dictionary, &run->batch->input.metadata,
					 run->entries->origin);
	process->n_scopes = 1;
	process->scopes = message_array(arena, &otlp__scope_profiles__descriptor, 1);
	ours = process->scopes[0];
	ours->scope = message_new(arena, &otlp__scope__descriptor);
	ours->scope->name = "stackprof";
	ours->scope->version = STACKPROF_VERSION;
	ours->n_profiles = 1;
	ours->profiles = message_array(arena, &otlp__profile__descriptor, 1);
	set_profile(dictionary, ours->profiles[0], run);
	return process;
}

static GString *encode(const struct part *part, GString *target)
{
	const struct entry *const end = part->entries + part->count;
	g_autoptr(GPtrArray) processes = g_ptr_array_new();
	Otlp__Request request = OTLP__REQUEST__INIT;
	struct part run = { part->batch, part->entries };
	GString *body = g_string_new(NULL);
	struct dictionary dictionary;

	dictionary_init(&dictionary);
	for (; run.entries < end; run.entries += run.count) {
		for (run.count = 1; run.entries + run.count < end; run.count++)
			if (run.entries[run.count].origin != run.entries->origin ||
			    run.entries[run.count].event != run.entries->event)
				break;
		g_ptr_array_add(processes, new_process(&dictionary, &run));
	}
	request.resources = (Otlp__ResourceProfiles **)processes->pdata;
	request.n_resources = processes->len;
	request.dictionary = dictionary_finish(&dictionary);
	message_append(body, &request.base);
	dictionary_clear(&dictionary);
	return body;
}

/* A page from some other server is no receipt. */
static enum outcome judge_success(const struct reply *reply, GString *said)
{
	Otlp__Response *response = otlp__response__unpack(NULL, reply->body->len,
							  (const u8 *)reply->body->str);
	const Otlp__PartialSuccess *partial = response ? response->partial_success : NULL;
	const bool rejected = partial && partial->rejected;

	if (!response && g_str_has_prefix(reply->type, "application/json"))
		return OUTCOME_ACCEPTED;
	if (!response) {
		g_string_assign(said, "the answer is not OTLP's");
		return OUTCOME_REFUSED;
	}
	if (rejected)
		g_string_printf(said, "%lld rejected%s", (long long)partial->rejected,
				*partial->message ? ": " : "");
	if (partial)
		g_string_append(said, partial->message);
	otlp__response__free_unpacked(response, NULL);
	return rejected ? OUTCOME_PARTLY_ACCEPTED : OUTCOME_ACCEPTED;
}

/* The specification lists the answers to try again after, and forbids it after all others. */
static enum outcome judge(const struct reply *reply, GString *said)
{
	Otlp__Status *status = NULL;

	if (reply->status < HTTP_REDIRECT)
		return judge_success(reply, said);
	if (g_str_has_prefix(reply->type, MEDIA_TYPE))
		status = otlp__status__unpack(NULL, reply->body->len, (const u8 *)reply->body->str);
	g_string_assign(said, status ? status->message : reply->body->str);
	otlp__status__free_unpacked(status, NULL);

	switch (reply->status) {
	case HTTP_TOO_MANY:
	case HTTP_BAD_GATEWAY:
	case HTTP_UNAVAILABLE:
	case HTTP_GATEWAY_TIMEOUT:
		return OUTCOME_TRY_AGAIN;
	default:
		return OUTCOME_REFUSED;
	}
}

const struct protocol otlp_protocol = {
	.headers = (const char *const []){ "Content-Type: " MEDIA_TYPE, "Content-Encoding: gzip",
					   "OTLP-Profiles-Development-Version: 1", NULL },
	.max_bytes = MAX_BYTES,
	.encode = encode,
	.judge = judge,
};
