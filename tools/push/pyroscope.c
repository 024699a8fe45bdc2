// SPDX-License-Identifier: GPL-2.0
/*
 * Pyroscope's /ingest: a pprof profile for each service and event. The query names the service
 * and has the labels that all samples share, except those that its syntax cannot hold.
 */
#include "tools/base/text.h"
#include "tools/model/tags.h"
#include "tools/push/protocol.h"
#include "tools/sink/pprof.h"
#include "tools/sink/quantity.h"

/* It takes profiles of 4 MiB, but its rate limit never lets more than 2 MiB in at once. */
#define MAX_BYTES		(1U << 20)
#define MAX_VALUE_BYTES		2048
/* Leaves the query short enough for the proxies on the way. */
#define MAX_NAME_BYTES		1024

#define NAME_CHARACTERS		G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define SERVICE_CHARACTERS	NAME_CHARACTERS "-./"

/* The labels of a request that are @in_query, and those that its samples carry. */
struct shared_labels {
	GTree *in_query;
	GTree *in_samples;
};

/* As for Prometheus. Names that start with two underscores are the store's own. */
static char *plain_name(const char *raw)
{
	g_autofree char *name = g_strcanon(g_strdup(raw), NAME_CHARACTERS, '_');
	const bool taken = g_str_has_prefix(name, "__") || !strcmp(name, "service_name") ||
			   !strcmp(name, "pyroscope_spy");

	return g_strconcat(taken || !*name || g_ascii_isdigit(*name) ? "label_" : "", name, NULL);
}

static char *plain_value(const char *raw)
{
	char *value = text_printable(raw);

	if (strlen(value) > MAX_VALUE_BYTES)
		*g_utf8_find_prev_char(value, value + MAX_VALUE_BYTES + 1) = '\0';
	return value;
}

/* The query's syntax has no escapes, and its reader trims each value. */
static bool fits_query(const char *value)
{
	for (const char *at = value; *at; at++)
		if (!g_ascii_isgraph(*at) || strchr("{},=", *at))
			return false;
	return *value;
}

static bool has_label(GTree *labels, const char *key)
{
	return labels && g_tree_lookup(labels, key);
}

/* Keys that differ only in what is replaced are told apart by underscores at the end. */
static GTree *labels_of_origin(const struct origin *origin, const char *host)
{
	GTree *labels = NULL;

	for (GTreeNode *tag = origin->tags ? g_tree_node_first(origin->tags) : NULL; tag;
	     tag = g_tree_node_next(tag)) {
		g_autofree char *name = plain_name(g_tree_node_key(tag));
		g_autoptr(GString) key = g_string_new(name);

		while (has_label(labels, key->str))
			g_string_append_c(key, '_');
		tags_set(&labels, key->str, g_tree_node_value(tag));
	}
	if (host && !has_label(labels, "host"))
		tags_set(&labels, "host", host);
	return labels;
}

static void append_name(GString *target, const struct origin *origin, const char *host,
			struct shared_labels *shared)
{
	g_autofree char *service = g_strndup(origin->service, MAX_NAME_BYTES / 2);
	g_autoptr(GString) name = g_string_new(g_strcanon(service, SERVICE_CHARACTERS, '_'));
	g_autoptr(GTree) labels = labels_of_origin(origin, host);

	g_string_append_c(name, '{');
	for (GTreeNode *tag = labels ? g_tree_node_first(labels) : NULL; tag;
	     tag = g_tree_node_next(tag)) {
		const char *key = g_tree_node_key(tag), *value = g_tree_node_value(tag);
		const bool fits = fits_query(value) &&
				  name->len + strlen(key) + strlen(value) < MAX_NAME_BYTES;

		if (fits)
			g_string_append_printf(name, "%s%s=%s", shared->in_query ? "," : "", key,
					       value);
		tags_set(fits ? &shared->in_query : &shared->in_samples, key, value);
	}
	g_string_append_c(name, '}');
	g_string_append_uri_escaped(target, name->str, NULL, FALSE);
}

/* Each set of labels is a series to the store, so there are no process or thread ids. */
static GTree *labels_of_samples(const void *context, const struct thread *thread)
{
	g_autoptr(GTree) all = pprof_thread_labels(thread);
	const struct shared_labels *shared = context;
	GTree *labels = NULL;

	tags_set_all(&all, shared->in_samples);
	for (GTreeNode *tag = g_tree_node_first(all); tag; tag = g_tree_node_next(tag)) {
		g_autofree char *value = plain_value(g_tree_node_value(tag));

		if (*value && !has_label(shared->in_query, g_tree_node_key(tag)))
			tags_set(&labels, g_tree_node_key(tag), value);
	}
	return labels;
}

static GString *encode(const struct part *part, GString *target)
{
	const struct batch *batch = part->batch;
	const struct profile *profile = &batch->profiles[part->entries->event];
	g_autofree char *type = plain_name(quantity_of(profile->metadata, profile->event).name);
	struct shared_labels shared = {};
	const struct pprof_options options = {
		profile, 1, labels_of_samples, &shared, .type_name = type, .start = batch->start,
		.duration = batch->duration,
	};
	struct pprof *pprof = pprof_new(&options);

	g_string_append(target, "?name=");
	append_name(target, part->entries->origin, metadata_host(profile->metadata), &shared);
	g_string_append_printf(target, "&from=%llu&until=%llu&format=pprof&spyName=stackprof",
			       batch->start / NSEC_PER_SEC,
			       (batch->start + batch->duration) / NSEC_PER_SEC + 1);
	for (u32 i = 0; i < part->count; i++)
		pprof_add(pprof, 0, part->entries[i].row);
	g_clear_pointer(&shared.in_query, g_tree_unref);
	g_clear_pointer(&shared.in_samples, g_tree_unref);
	return pprof_finish(pprof);
}

static bool may_share(const struct entry *a, const struct entry *b)
{
	return a->event == b->event &&
	       (a->origin == b->origin || (a->origin->tags == b->origin->tags &&
					   !strcmp(a->origin->service, b->origin->service)));
}

/* It answers 422 to whatever fails behind its door, and older releases to a rate limit too. */
static bool is_passing_fault(const struct reply *reply)
{
	static const char *const codes[] = { "resource_exhausted:", "unavailable:",
					     "deadline_exceeded:" };

	for (size_t i = 0; reply->status == HTTP_UNPROCESSABLE && i < ARRAY_SIZE(codes); i++)
		if (strstr(reply->body->str, codes[i]))
			return true;
	return reply->status == HTTP_TIMEOUT || reply->status == HTTP_TOO_MANY ||
	       (reply->status >= HTTP_SERVER_ERROR && reply->status != HTTP_NOT_IMPLEMENTED);
}

static enum outcome judge(const struct reply *reply, GString *said)
{
	/* A page from some other server is no receipt. */
	if (reply->status < HTTP_REDIRECT && reply->body->len &&
	    g_str_has_prefix(reply->type, "text/html")) {
		g_string_assign(said, "the answer is not Pyroscope's");
		return OUTCOME_REFUSED;
	}
	if (reply->status < HTTP_REDIRECT)
		return OUTCOME_ACCEPTED;
	g_string_assign(said, reply->body->str);
	return is_passing_fault(reply) ? OUTCOME_TRY_AGAIN : OUTCOME_REFUSED;
}

const struct protocol pyroscope_protocol = {
	.headers = (const char *const []){ "Content-Type: application/octet-stream", NULL },
	.max_bytes = MAX_BYTES,
	.may_share = may_share,
	.encode = encode,
	.judge = judge,
};
