// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "tools/base/text.h"
#include "tools/push/sender.h"
#include "tools/sink/message.h"

#define MAX_SAID_COLUMNS	300
/* A store that takes less than this has some other trouble. */
#define SMALLEST_MAX_BYTES	16384

/**
 * struct delivery - one recording on its way
 * @sender: sends it
 * @name: for messages
 * @queue: that holds it, or NULL
 * @file: its place there. Without a queue, only its counts
 * @part: the entries that are next
 * @target: the URL for those
 * @body: and the request, compressed
 * @bytes: before it was
 */
struct delivery {
	struct sender *sender;
	const char *name;
	const struct queue *queue;
	struct queued file;
	struct part part;
	GString *target;
	GString *body;
	size_t bytes;
};

bool sender_init(struct sender *sender, const struct push_options *options, GError **error)
{
	static const struct protocol *const protocols[NR_PROTOCOLS] = {
		[PROTOCOL_OTLP] = &otlp_protocol,
		[PROTOCOL_PYROSCOPE] = &pyroscope_protocol,
	};
	const char *usual = g_getenv("SSL_CERT_FILE");

	sender->protocol = protocols[sender->url.protocol];
	sender->max_bytes = sender->protocol->max_bytes;
	if (!credentials_load(&sender->credentials, options->credentials, error))
		return false;
	sender->http = http_new(&sender->url, options->ca_file ?: usual && *usual ? usual : NULL,
				options->timeout ?: DEFAULT_TIMEOUT, error);
	if (!sender->http)
		return false;
	for (const char *const *header = sender->protocol->headers; *header; header++)
		http_add_header(sender->http, *header);
	for (guint i = 0; i < sender->credentials.headers->len; i++)
		http_add_header(sender->http, sender->credentials.headers->pdata[i]);
	if (sender->credentials.headers->len && !sender->url.secure && !sender->url.loopback)
		notice("warning: without https, the credentials cross the network in the clear");
	return true;
}

void sender_clear(struct sender *sender)
{
	url_clear(&sender->url);
	g_clear_pointer(&sender->tags, g_tree_unref);
	credentials_clear(&sender->credentials);
	http_free(sender->http);
	g_free(sender->trouble);
}

static u64 samples_in(const struct part *part)
{
	u64 samples = 0;

	for (u32 i = 0; i < part->count; i++)
		samples += part->entries[i].row->samples;
	return samples;
}

/* A request's size is known only once it is encoded, so one that is too large is made again. */
static GString *encode_next(struct delivery *delivery)
{
	const struct sender *sender = delivery->sender;
	const struct protocol *protocol = sender->protocol;
	struct part *part = &delivery->part;
	const GArray *all = part->batch->entries;
	const size_t left = (const struct entry *)all->data + all->len - part->entries;

	for (part->count = 1; part->count < MIN(left, MAX_ENTRIES_PER_REQUEST); part->count++)
		if (protocol->may_share &&
		    !protocol->may_share(part->entries, part->entries + part->count))
			break;
	for (;;) {
		GString *body = protocol->encode(part, g_string_assign(delivery->target,
								       sender->url.endpoint));

		if (body->len <= sender->max_bytes || part->count == 1)
			return body;
		part->count = (u64)part->count * sender->max_bytes / body->len * 7 / 8 ?: 1;
		g_string_free(body, TRUE);
	}
}

/* A new string, of one short line. */
static char *explain(const struct sender *sender, const struct reply *reply, GString *said)
{
	g_autofree char *words = NULL;

	credentials_hide(&sender->credentials, said);
	words = text_printable(g_strstrip(g_strdelimit(said->str, "\r\n\t", ' ')));
	words[text_fit(words, MAX_SAID_COLUMNS)] = '\0';
	if (!reply->status)
		return g_strdup(words);
	if (reply->status >= HTTP_REDIRECT && reply->status < HTTP_BAD_REQUEST)
		return g_strdup_printf("status %ld, a redirect, which is not followed",
				       reply->status);
	return g_strdup_printf("status %ld%s%s", reply->status, *words ? ": " : "", words);
}

/* An outage gets a line for each new cause, and not one for each try. Causes have times in them. */
static void report_trouble(struct sender *sender, const struct reply *reply, const char *why)
{
	g_autofree char *cause = g_strdup_printf("%ld %.16s", reply->status, why);

	if (!g_strcmp0(cause, sender->trouble))
		return;
	if (reply->retry_after)
		notice("warning: %s asks for a pause of %llu s: %s", sender->url.endpoint,
		       reply->retry_after / NSEC_PER_SEC, why);
	else
		notice("warning: cannot send to %s: %s", sender->url.endpoint, why);
	g_free(sender->trouble);
	sender->trouble = g_steal_pointer(&cause);
}

static bool is_dropped(const struct delivery *delivery)
{
	return delivery->queue && !queue_holds(delivery->queue, &delivery->file);
}

/* Returns false if the file was dropped meanwhile, and so has been counted. */
static bool settle(struct delivery *delivery, enum fate fate, u64 samples)
{
	struct sender *sender = delivery->sender;

	if (!delivery->queue) {
		sender->tally.samples[fate] += samples;
		delivery->file.settled += samples;
		return true;
	}
	if (queue_settle(delivery->queue, &delivery->file, fate, samples))
		return true;
	/* Going on would send the same part for ever. */
	if (errno != ENOENT) {
		notice("cannot update the queue %s: %s", delivery->queue->path, g_strerror(errno));
		sender->has_given_up = true;
	}
	return false;
}

static bool conclude(struct delivery *delivery, enum outcome outcome, const char *why)
{
	struct sender *sender = delivery->sender;
	const u64 samples = samples_in(&delivery->part);
	enum fate fate = FATE_SENT;

	if (sender->trouble)
		notice("%s answers again", sender->url.endpoint);
	g_clear_pointer(&sender->trouble, g_free);
	pacer_reset(&sender->pacer);

	if (outcome == OUTCOME_REFUSED) {
		fate = FATE_REFUSED;
		notice("warning: the store refused %llu samples of %s: %s", samples, delivery->name,
		       why);
	} else if (outcome == OUTCOME_PARTLY_ACCEPTED) {
		fate = FATE_PARTIAL;
		notice("warning: the store took only a part of %llu samples of %s: %s", samples,
		       delivery->name, why);
	} else if (why) {
		notice("warning: the store took %s, but says: %s", delivery->name, why);
	}
	delivery->part.entries += delivery->part.count;
	return settle(delivery, fate, samples);
}

static bool can_shrink(const struct delivery *delivery)
{
	return delivery->part.count > 1 && delivery->bytes > SMALLEST_MAX_BYTES;
}

/* Tries until the store has answered for good. Returns whether to go on with the file. */
static bool post(struct delivery *delivery)
{
	struct sender *sender = delivery->sender;

	while (!is_dropped(delivery)) {
		const struct reply *reply = http_post(sender->http, delivery->target->str,
						      delivery->body);
		g_autoptr(GString) said = g_string_new(reply->status ? "" : reply->body->str);
		const enum outcome outcome = reply->status ? sender->protocol->judge(reply, said) :
							     OUTCOME_TRY_AGAIN;
		const bool silent = outcome == OUTCOME_ACCEPTED && !said->len;
		g_autofree char *why = silent ? NULL : explain(sender, reply, said);

		if (reply->status == HTTP_TOO_LARGE && can_shrink(delivery)) {
			sender->max_bytes = delivery->bytes / 2;
			return true;
		}
		if (outcome != OUTCOME_TRY_AGAIN)
			return conclude(delivery, outcome, why);
		report_trouble(sender, reply, why);
		/* A certificate is not mended in the time that somebody waits. */
		if ((reply->untrusted && sender->pacer.closing) ||
		    !pacer_pause(&sender->pacer, reply->retry_after)) {
			sender->has_given_up = true;
			break;
		}
	}
	return false;
}

static bool send_part(struct delivery *delivery)
{
	g_autoptr(GString) plain = encode_next(delivery);
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) body = message_gzip(plain, GZIP_FASTEST, &error);

	if (!body)
		return conclude(delivery, OUTCOME_REFUSED, error->message);
	delivery->body = body;
	delivery->bytes = plain->len;
	return post(delivery);
}

/* Returns whether all of @batch has met its fate. */
static bool deliver(struct delivery *delivery, const struct batch *batch)
{
	g_autoptr(GString) target = g_string_new(NULL);
	struct sender *sender = delivery->sender;
	struct part *part = &delivery->part;

	delivery->target = target;
	*part = (struct part){ batch, (const struct entry *)batch->entries->data };
	for (u64 skipped = 0; skipped < MIN(delivery->file.settled, batch->samples);)
		skipped += part->entries++->row->samples;

	while (part->entries &&
	       part->entries < (const struct entry *)batch->entries->data + batch->entries->len) {
		sender->has_given_up |= !pacer_check(&sender->pacer);
		if (sender->has_given_up || !send_part(delivery))
			return false;
	}
	return true;
}

bool sender_send_file(struct sender *sender, int fd, const char *name, bool *left, GError **error)
{
	struct delivery delivery = { sender, name };
	struct batch batch = {};
	const bool readable = batch_read(&batch, fd, name, sender->tags, error);

	*left = readable && !deliver(&delivery, &batch);
	if (*left)
		sender->unsent += batch.samples - delivery.file.settled;
	batch_clear(&batch);
	return readable;
}

static void send_queued(struct sender *sender, const struct queue *queue, const struct queued *file)
{
	g_autofree char *name = g_strdup_printf("file %llu in %s", file->number, queue->path);
	struct delivery delivery = { sender, name, queue, *file };
	const int fd = queue_read(queue, file);
	g_autoptr(GError) error = NULL;
	struct batch batch = {};
	bool finished;
	u64 missing;

	if (fd < 0 && errno == ENOENT)
		return;
	if (fd < 0) {
		finished = !fail_errno(&error, "cannot open %s", name);
	} else {
		finished = !batch_read(&batch, fd, name, sender->tags, &error) ||
			   deliver(&delivery, &batch);
		batch_clear(&batch);
		close(fd);
	}

	missing = file->samples - MIN(file->samples, delivery.file.settled);
	if (finished && missing) {
		notice("warning: %llu samples of %s are dropped: %s", missing, name,
		       error ? error->message : "it has lost them");
		settle(&delivery, FATE_DAMAGED, missing);
	}
}

void sender_send_queue(struct sender *sender, const struct queue *queue)
{
	g_autoptr(GArray) files = queue_list(queue);

	for (guint i = 0; i < files->len && !sender->has_given_up; i++)
		send_queued(sender, queue, &g_array_index(files, struct queued, i));
}
