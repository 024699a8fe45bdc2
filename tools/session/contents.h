/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The contents of the module's objects. A file system can take for ever to open or close
 * a file, so each has a thread that does it, and nobody waits long for that thread.
 * Any thread may call these.
 */
#ifndef _STACKPROF_CONTENTS_H
#define _STACKPROF_CONTENTS_H

#include "tools/base/base.h"
#include "uapi/stackprof.h"

struct opener;
struct contents;

/* @control is the descriptor that owns the session; it stays the caller's. */
struct opener *opener_new(int control);
/* Once all its contents have been put. */
void opener_free(struct opener *opener);

/* Starts to open @object, and does not wait. @pid is a process that maps it, or 0. */
struct contents *contents_open(struct opener *opener, const struct stackprof_object *object,
			       u32 pid);
struct contents *contents_get(struct contents *contents);
/* @contents may be NULL. */
void contents_put(struct contents *contents);

/* A descriptor that lasts as long as @contents, or -1 if the file cannot be had. */
int contents_wait(struct contents *contents);
/* After that: whether it still reads as it did when it was sampled. */
bool contents_unchanged(const struct contents *contents);

#endif /* _STACKPROF_CONTENTS_H */
