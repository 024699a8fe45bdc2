/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the allocators of what is sampled, and has the module probe them. Those of the system,
 * the command and the running targets are probed from the start. Any other is found soon after
 * a target has run or mapped it, and the user is told that its first allocations are missing.
 */
#ifndef _STACKPROF_ALLOCATORS_H
#define _STACKPROF_ALLOCATORS_H

#include "tools/session/request.h"

struct allocators;

/* Once the session has started, whose first event is "alloc". NULL on failure. */
struct allocators *allocators_start(int control, const struct request *request, GError **error);

/* Call it often, from one thread at a time. */
void allocators_look_again(struct allocators *allocators);

/* From any thread, for a file that the module has told of. @fd reads it, but may be a copy's. */
void allocators_look_at(struct allocators *allocators, const struct stackprof_object *object,
			int fd);

void allocators_free(struct allocators *allocators);

#endif /* _STACKPROF_ALLOCATORS_H */
