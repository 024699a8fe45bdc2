/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions that the module defines in its rings. Each ring has numbers of its own, and
 * uses them again. Here equal functions become one, with a number that is never used again.
 * One thread at a time may call these.
 */
#ifndef _STACKPROF_DEFINITIONS_H
#define _STACKPROF_DEFINITIONS_H

#include "tools/runtime/runtime.h"

/* Copies from the file of an object that the process @pid maps. */
typedef bool (*read_object_fn)(void *context, u32 id, u32 pid, u32 offset, void *to, size_t size);

struct definitions *definitions_new(u32 nr_rings, read_object_fn read, void *context);
void definitions_free(struct definitions *definitions);

/* Takes in a function or a site, and skips one that makes no sense. */
void definitions_take(struct definitions *definitions, u32 ring,
		      const struct stackprof_record *record);

/* Gives the language frames among @frames their lasting numbers. */
void definitions_translate(const struct definitions *definitions, u32 ring, u64 *frames,
			   size_t count);

/* As symbolizer_user(), for such a frame whose ring could still use it. */
const struct location *definitions_locate(struct definitions *definitions, u64 frame);

/* For a runtime: the bytes that @piece of @function refers to, or NULL. */
GBytes *definitions_read(struct definitions *definitions, const struct function *function,
			 const struct stackprof_piece *piece);

/* For a runtime: keeps what it has worked out, within a bound. Getting gives a new reference. */
GBytes *definitions_cached(const struct definitions *definitions, const char *key);
void definitions_cache(struct definitions *definitions, const char *key, GBytes *value);

#endif /* _STACKPROF_DEFINITIONS_H */
