/* SPDX-License-Identifier: GPL-2.0 */
/* Reads many files as if they were one. */
#ifndef _STACKPROF_MERGE_H
#define _STACKPROF_MERGE_H

#include "tools/input/input.h"

/*
 * As input_read(), for the strings in @paths and not for @input->path. Each names a file, a
 * folder of recordings, or a glob. Files are read oldest first, one at a time, and the times of
 * their samples are put on the clock of the oldest.
 */
bool input_read_all(struct input *input, const GPtrArray *paths, GError **error);

/* Adds new strings to @files: the paths that one of those @paths stands for. */
bool input_list_files(GPtrArray *files, const char *path, GError **error);

#endif /* _STACKPROF_MERGE_H */
