/* SPDX-License-Identifier: GPL-2.0 */
/* What has become of the samples. Each is counted under one fate, once it has met that. */
#ifndef _STACKPROF_TALLY_H
#define _STACKPROF_TALLY_H

#include <glib.h>

#include "tools/base/base.h"

enum fate {
	FATE_SENT,
	FATE_PARTIAL,	/* the store took some of their request, and does not say which */
	FATE_REFUSED,
	FATE_DAMAGED,	/* their file in the queue could not be read */
	FATE_DROPPED,	/* the queue had no room for them */
	NR_FATES
};

struct tally {
	u64 samples[NR_FATES];
};

/* A new string, such as "5940 samples sent, 12 refused, 0 dropped". */
char *tally_describe(const struct tally *tally);

void tally_subtract(struct tally *tally, const struct tally *earlier);

/* Whether every sample so far was accepted. */
bool tally_is_clean(const struct tally *tally);

#endif /* _STACKPROF_TALLY_H */
