/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of input. All but a recording hold trace events, and so no names. */
#ifndef _STACKPROF_KINDS_H
#define _STACKPROF_KINDS_H

#include "tools/input/input.h"

bool recording_read(struct input *input, GError **error);

/* trace-cmd's trace.dat. */
bool tracedat_matches(const void *head, size_t size);
bool tracedat_read(struct input *input, GError **error);

/* What stackprof-save writes. */
bool saved_stream_matches(const void *head, size_t size);
bool saved_stream_read(struct input *input, GError **error);

#endif /* _STACKPROF_KINDS_H */
