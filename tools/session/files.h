/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files behind the module's object ids, and their unwind tables. A file is open only
 * until its table and its names have been taken from it. If either is dropped later, the
 * module is asked to offer the file again with the next sample that meets it.
 *
 * One thread unwinds and may call everything. Any other may call files_open_early(),
 * files_read(), files_open_object() and files_forget_object().
 */
#ifndef _STACKPROF_FILES_H
#define _STACKPROF_FILES_H

#include "tools/cfi/cfi.h"

struct files;

/* @control is the descriptor that owns the session; it stays the caller's. */
struct files *files_new(int control);
void files_free(struct files *files);

/* Start to open an object that the unwinding thread has yet to come to. */
void files_open_early(struct files *files, u32 id);

/* Give the module the table of an object, unless it has one. */
void files_load_table(struct files *files, u32 id);

/* Likewise for a file that it is about to meet. */
void files_preload(struct files *files, int fd, const char *path);

/* Fills in @object, whose id is set. Returns a new descriptor for its contents, or -1. */
int files_dup(struct files *files, struct stackprof_object *object);

/* NULL if there is none. Valid until files_release_unused(). The process @pid maps the file. */
const struct stackprof_table *files_table(struct files *files, u32 id, u32 pid);
/* Likewise, but valid only until the next call. */
struct cfi_evaluator *files_evaluator(struct files *files, u32 id, u32 pid);

bool files_read(struct files *files, u32 id, u32 pid, u32 offset, void *to, size_t size);

/* Let go of what is no longer needed, now that all samples up to @named_until have names. */
void files_release_unused(struct files *files, u64 named_until);

/* For &struct symbolizer_options. */
int files_open_object(void *files, struct stackprof_object *object);
void files_forget_object(void *files, u32 id);

#endif /* _STACKPROF_FILES_H */
