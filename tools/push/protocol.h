/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kinds of stores. */
#ifndef _STACKPROF_PROTOCOL_H
#define _STACKPROF_PROTOCOL_H

#include "tools/push/batch.h"
#include "tools/push/http.h"

/* Pyroscope's limit for one profile, which also holds for what reaches it through OTLP. */
#define MAX_ENTRIES_PER_REQUEST	16000

enum outcome {
	OUTCOME_ACCEPTED,
	OUTCOME_PARTLY_ACCEPTED,
	OUTCOME_REFUSED,
	OUTCOME_TRY_AGAIN,
};

/* Neighbouring entries of a batch, which go in one request. */
struct part {
	const struct batch *batch;
	const struct entry *entries;
	u32 count;
};

/**
 * struct protocol - one kind of store
 * @headers: of each request, ending with NULL
 * @max_bytes: of a request's body, before it is compressed
 * @may_share: whether two entries can be in one request; NULL if all can
 * @encode: returns the body, and may append a query to @target
 * @judge: what an answer means. Sets @said to the store's own words, if it has any
 */
struct protocol {
	const char *const *headers;
	size_t max_bytes;
	bool (*may_share)(const struct entry *a, const struct entry *b);
	GString *(*encode)(const struct part *part, GString *target);
	enum outcome (*judge)(const struct reply *reply, GString *said);
};

extern const struct protocol otlp_protocol;
extern const struct protocol pyroscope_protocol;

#endif /* _STACKPROF_PROTOCOL_H */
