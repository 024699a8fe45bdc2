/* SPDX-License-Identifier: GPL-2.0 */
/* Writes recordings; see Documentation/recording-format.rst. */
#ifndef _STACKPROF_RECORDER_H
#define _STACKPROF_RECORDER_H

#include "tools/model/metadata.h"
#include "tools/model/totals.h"

struct recorder;

/* Writes the start of a recording to @fd, which stays the caller's. @path is for messages. */
struct recorder *recorder_new(int fd, const char *path, const struct metadata *metadata,
			      GError **error);

/* All samples must come from one catalog, which must last until the last flush. */
bool recorder_add(struct recorder *recorder, const struct named_sample *sample, GError **error);

/* Ends a chunk: what was added so far can be read, whatever happens next. @losses by event. */
bool recorder_flush(struct recorder *recorder, const struct losses *losses, GError **error);

/* After a flush: the catalog is about to drop its stacks, or with @frames_too, to be reset. */
void recorder_forget(struct recorder *recorder, bool frames_too);

/* Like recorder_flush(), and marks the recording as complete. */
bool recorder_finish(struct recorder *recorder, const struct losses *losses, GError **error);

void recorder_free(struct recorder *recorder);

#endif /* _STACKPROF_RECORDER_H */
