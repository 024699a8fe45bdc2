/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files behind the module's object ids, and their unwind tables. One thread
 * unwinds and may call everything; any other may call files_keep_early() and
 * files_open_object().
 */
#ifndef _STACKPROF_FILES_H
#define _STACKPROF_FILES_H

#include "lib/cfi/cfi.h"

struct files;

/* @control is the descriptor that owns the session; it stays the caller's. */
struct files *files_new(int control);
void files_free(struct files *files);

/* Save the contents of an object that the unwinding thread has yet to come to. */
void files_keep_early(struct files *files, u32 id);

/* Give the module the table of an object that it has asked about. */
void files_load_table(struct files *files, u32 id);

/* Likewise for a file that it is about to meet. */
void files_preload(struct files *files, const char *path);

/* NULL if there is none. Valid until files_settle(). */
const struct stackprof_table *files_table(struct files *files, u32 id);
struct cfi_evaluator *files_evaluator(struct files *files, u32 id);

bool files_read(struct files *files, u32 id, u32 offset, void *to, size_t size);

/* Do what was put off so that tables get loaded sooner, and drop what has long been unused. */
void files_settle(struct files *files);

/* For &symbolizer_options.open_object. */
int files_open_object(void *files, struct stackprof_object *object);

/* Whether @fd still has the contents that @object had when it was sampled. */
bool file_is_unchanged(int fd, const struct stackprof_object *object);

#endif /* _STACKPROF_FILES_H */
