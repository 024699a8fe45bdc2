/* SPDX-License-Identifier: GPL-2.0 */
/* What a store is told of who we are. No message may quote any of it. */
#ifndef _STACKPROF_CREDENTIALS_H
#define _STACKPROF_CREDENTIALS_H

#include "tools/base/error.h"

/* Strings: @headers as "Name: value", and the @secrets that are in them. */
struct credentials {
	GPtrArray *headers;
	GPtrArray *secrets;
};

/* From the file @path or, if that is NULL, the environment. Clear them also when this fails. */
bool credentials_load(struct credentials *credentials, const char *path, GError **error);
void credentials_clear(struct credentials *credentials);

/* A store may echo a request in its answer. */
void credentials_hide(const struct credentials *credentials, GString *text);

#endif /* _STACKPROF_CREDENTIALS_H */
