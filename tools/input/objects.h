/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the files that a saved trace has announced. */
#ifndef _STACKPROF_OBJECTS_H
#define _STACKPROF_OBJECTS_H

#include "tools/base/base.h"
#include "uapi/stackprof.h"

struct objects;

/* @sysroot, which may be NULL, stays the caller's. */
struct objects *objects_new(const char *sysroot);
void objects_free(struct objects *objects);

/* @object needs to have only @size bytes, which take in the end of its path. */
void objects_add(struct objects *objects, const struct stackprof_object *object, size_t size);
/* For the object that was last added. */
void objects_add_build_id(struct objects *objects, const char *build_id);

/* For &struct symbolizer_options. */
int objects_open(void *objects, struct stackprof_object *object);
bool objects_is_doubtful(void *objects, u32 id);

/* A new string about the files that objects_open() could not give, or NULL. */
char *objects_describe_missing(const struct objects *objects);

#endif /* _STACKPROF_OBJECTS_H */
