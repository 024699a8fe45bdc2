/* SPDX-License-Identifier: GPL-2.0 */
/* Posts to one store, through libcurl. It verifies TLS, and follows no redirect. */
#ifndef _STACKPROF_HTTP_H
#define _STACKPROF_HTTP_H

#include "tools/push/url.h"

enum {
	HTTP_OK = 200,
	HTTP_REDIRECT = 300,
	HTTP_BAD_REQUEST = 400,
	HTTP_TIMEOUT = 408,
	HTTP_TOO_LARGE = 413,
	HTTP_UNPROCESSABLE = 422,
	HTTP_TOO_MANY = 429,
	HTTP_SERVER_ERROR = 500,
	HTTP_NOT_IMPLEMENTED = 501,
	HTTP_BAD_GATEWAY = 502,
	HTTP_UNAVAILABLE = 503,
	HTTP_GATEWAY_TIMEOUT = 504,
};

/**
 * struct reply - how a request ended
 * @status: 0 if no answer came
 * @body: the start of the answer, or else the cause
 * @type: of the body, or ""
 * @retry_after: nanoseconds that the store asks us to wait, or 0
 * @untrusted: its certificate was not accepted
 */
struct reply {
	long status;
	GString *body;
	const char *type;
	u64 retry_after;
	bool untrusted;
};

struct http;

/* Reads @ca_file, which may be NULL, at once. @timeout is in nanoseconds. */
struct http *http_new(const struct url *url, const char *ca_file, u64 timeout, GError **error);
void http_free(struct http *http);

/* For every request: "Name: value". */
void http_add_header(struct http *http, const char *header);

/* The reply lasts until the next request. */
const struct reply *http_post(struct http *http, const char *target, const GString *body);

#endif /* _STACKPROF_HTTP_H */
