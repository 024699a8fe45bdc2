/* SPDX-License-Identifier: GPL-2.0 */
/* Weights in words. */
#ifndef _STACKPROF_AMOUNT_H
#define _STACKPROF_AMOUNT_H

#include "tools/model/metadata.h"

/* Returned by value, so that its @text can be an argument. */
struct amount {
	char text[48];
};

/* Such as "1.20 s", "3.40 MiB" or "1,000". With @noun, the last is "1,000 calls". */
struct amount amount_of(enum weight_unit unit, u64 weight, bool noun);

#endif /* _STACKPROF_AMOUNT_H */
