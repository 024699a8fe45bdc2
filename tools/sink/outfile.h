/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Creates a file as root in a place that another user may control. Profiles hold other
 * users' process names and paths, and kernel addresses, so only its owner can read it.
 * Under sudo, that is the user who ran sudo.
 */
#ifndef _STACKPROF_OUTFILE_H
#define _STACKPROF_OUTFILE_H

#include <glib.h>
#include <stdio.h>
#include <sys/types.h>

#include "tools/base/base.h"

/**
 * struct outfile - a file being written
 * @stream: write to this, or to its descriptor
 * @path: for messages
 * @directory: descriptor of its folder, if it has one
 * @name: in that folder
 * @temporary: until it is published, the name that it has or will briefly have; else NULL
 * @nameless: it has no name yet, so nothing is left behind if we are killed
 */
struct outfile {
	FILE *stream;
	char *path;
	int directory;
	char *name;
	char *temporary;
	bool nameless;
};

/* @path may be "-", a device or a pipe. A file at @path is not touched yet. */
struct outfile *outfile_create(const char *path, GError **error);

/*
 * Gives the file its name. What had that name is kept as NAME.old, if @keep_old is
 * set or it is a recording.
 */
bool outfile_publish(struct outfile *file, bool keep_old, GError **error);

/* Whether a file that was published no longer has its name. */
bool outfile_was_removed(const struct outfile *file);
/* Appends all that has been written to @from, which was published, to @to. */
bool outfile_copy(const struct outfile *from, struct outfile *to, GError **error);

/* Fails if anything written to the stream so far could not be stored. */
bool outfile_flush(struct outfile *file, GError **error);

/* Closes the stream, publishes the file if all of it was written, and frees @file. */
bool outfile_finish(struct outfile *file, bool keep_old, GError **error);

/* Frees @file, which may be NULL, and removes it unless it was published. */
void outfile_discard(struct outfile *file);

/* For a program with one thread and one file: a signal that ends it leaves nothing behind. */
void outfile_discard_on_signals(void);

#endif /* _STACKPROF_OUTFILE_H */
