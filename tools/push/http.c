// SPDX-License-Identifier: GPL-2.0
#include <curl/curl.h>

#include "tools/push/http.h"

#define MAX_REPLY_BYTES		65536
#define MAX_RETRY_AFTER		3600
/* A request also gets the time that its body takes at this speed, so that each can succeed. */
#define SLOWEST_BYTES_PER_MS	32

struct http {
	CURL *curl;
	struct curl_slist *headers;
	long timeout_ms;
	char failure[CURL_ERROR_SIZE];
	struct reply reply;
};

static size_t take_reply(char *data, size_t one, size_t size, void *context)
{
	GString *body = context;

	g_string_append_len(body, data, MIN(size, MAX_REPLY_BYTES - body->len));
	return size;
}

/* Now, since the file may be out of reach once we have given up our privilege. */
static bool trust(struct http *http, const char *path, GError **error)
{
	struct curl_blob blob = { .flags = CURL_BLOB_COPY };
	g_autoptr(GError) failure = NULL;
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, &blob.len, &failure))
		return fail(error, "%s", failure->message);
	if (!strstr(text, "CERTIFICATE-----"))
		return fail(error, "%s has no certificate in PEM format", path);
	blob.data = text;
	curl_easy_setopt(http->curl, CURLOPT_CAINFO, NULL);
	curl_easy_setopt(http->curl, CURLOPT_CAPATH, NULL);
	return !curl_easy_setopt(http->curl, CURLOPT_CAINFO_BLOB, &blob) ||
	       fail(error, "this build of libcurl cannot take certificates from %s", path);
}

static void configure(struct http *http, const struct url *url)
{
	CURL *curl = http->curl;

	curl_easy_setopt(curl, CURLOPT_USERAGENT, "stackprof/" STACKPROF_VERSION);
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 0L);
	curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 1L);
	curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 2L);
	curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, http->timeout_ms);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->failure);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_reply);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, http->reply.body);
	/* A proxy would reach its own loopback. */
	if (url->loopback)
		curl_easy_setopt(curl, CURLOPT_PROXY, "");
	/* Spares a large request a round trip. */
	http_add_header(http, "Expect:");
}

struct http *http_new(const struct url *url, const char *ca_file, u64 timeout, GError **error)
{
	struct http *http = g_new0(struct http, 1);

	http->reply.body = g_string_new(NULL);
	http->timeout_ms = CLAMP(timeout / NSEC_PER_MSEC, 1, G_MAXINT32 / 2);
	http->curl = curl_global_init(CURL_GLOBAL_DEFAULT) ? NULL : curl_easy_init();
	if (http->curl) {
		configure(http, url);
		if (!url->secure || !ca_file || trust(http, ca_file, error))
			return http;
	} else {
		fail(error, "cannot start libcurl");
	}
	http_free(http);
	return NULL;
}

void http_free(struct http *http)
{
	if (!http)
		return;
	curl_easy_cleanup(http->curl);
	curl_slist_free_all(http->headers);
	curl_global_cleanup();
	g_string_free(http->reply.body, TRUE);
	g_free(http);
}

void http_add_header(struct http *http, const char *header)
{
	http->headers = curl_slist_append(http->headers, header);
}

const struct reply *http_post(struct http *http, const char *target, const GString *body)
{
	struct reply *reply = &http->reply;
	CURL *curl = http->curl;
	curl_off_t seconds = 0;
	char *type = NULL;
	CURLcode result;

	*reply = (struct reply){ .body = g_string_truncate(reply->body, 0), .type = "" };
	curl_easy_setopt(curl, CURLOPT_URL, target);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, http->headers);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)body->len);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body->str);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
			 http->timeout_ms + (long)(body->len / SLOWEST_BYTES_PER_MS));
	result = curl_easy_perform(curl);
	if (result) {
		g_string_assign(reply->body,
				*http->failure ? http->failure : curl_easy_strerror(result));
		reply->untrusted = result == CURLE_PEER_FAILED_VERIFICATION ||
				   result == CURLE_SSL_CACERT_BADFILE;
		return reply;
	}
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
	curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
	reply->type = type ?: "";
	reply->retry_after = CLAMP(seconds, 0, MAX_RETRY_AFTER) * NSEC_PER_SEC;
	return reply;
}
