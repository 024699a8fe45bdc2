/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of input that hold trace events, and so no names; see Documentation/traces.rst. */
#ifndef _STACKPROF_SAVED_H
#define _STACKPROF_SAVED_H

#include "lib/profile/input.h"

/* trace-cmd's trace.dat. */
bool tracedat_matches(const void *head, size_t size);
bool tracedat_read(struct input *input, GError **error);

/* What stackprof-save writes. */
bool saved_stream_matches(const void *head, size_t size);
bool saved_stream_read(struct input *input, GError **error);

#endif /* _STACKPROF_SAVED_H */
