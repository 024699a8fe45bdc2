/* SPDX-License-Identifier: GPL-2.0 */
/* The address of a store, such as otlp+https://collector.example:4318. */
#ifndef _STACKPROF_URL_H
#define _STACKPROF_URL_H

#include "tools/base/base.h"
#include "tools/base/error.h"

enum protocol_id {
	PROTOCOL_OTLP,
	PROTOCOL_PYROSCOPE,
	NR_PROTOCOLS
};

/**
 * struct url - a parsed address
 * @protocol: what the store speaks
 * @endpoint: the HTTP URL that profiles are posted to
 * @secure: it is https
 * @loopback: it is on this machine
 */
struct url {
	enum protocol_id protocol;
	char *endpoint;
	bool secure;
	bool loopback;
};

/* The error never quotes a part of @text that could be a secret. */
bool url_parse(struct url *url, const char *text, GError **error);
void url_clear(struct url *url);

#endif /* _STACKPROF_URL_H */
