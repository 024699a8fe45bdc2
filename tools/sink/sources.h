/* SPDX-License-Identifier: GPL-2.0 */
/* The source files that frames name: finding them, and telling whether they are what ran. */
#ifndef _STACKPROF_SOURCES_H
#define _STACKPROF_SOURCES_H

#include "tools/sink/output.h"

/**
 * struct source_file - one file; its text is raw
 * @number: counts up from 0
 * @name: as frames have it
 * @path: where it was found, or NULL
 * @lines: its text from line 1 on, ending with NULL; NULL if it cannot be shown
 * @nr_lines: entries in @lines
 * @problem: why it cannot be shown
 * @newer: why its date speaks against it, or NULL
 * @moved: a function that does not start on the line that it should, or NULL
 * @modified: when it was last written, in nanoseconds since 1970
 */
struct source_file {
	u32 number;
	char *name;
	char *path;
	char **lines;
	u32 nr_lines;
	char *problem;
	const char *newer;
	char *moved;
	u64 modified;
};

struct sources;

/* Both arguments must last as long as the result. */
struct sources *sources_new(const struct output_options *options, const struct metadata *metadata);
void sources_free(struct sources *sources);

/* The file of @source, which has a line in @binary. That line is held against the file. */
struct source_file *sources_get(struct sources *sources, const struct binary *binary,
				const struct source_frame *source);

/* A new, printable sentence: why it is not shown, or may not be what ran. Or NULL. */
char *source_file_warning(const struct source_file *file);

/* A new, printable string: the text of a line with its tabs expanded, or NULL if there is none. */
char *source_file_line(const struct source_file *file, u32 line);

#endif /* _STACKPROF_SOURCES_H */
