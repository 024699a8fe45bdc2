/* SPDX-License-Identifier: GPL-2.0 */
/* The files of a rotated recording: PATH with the time before its extension. */
#ifndef _STACKPROF_SERIES_H
#define _STACKPROF_SERIES_H

#include <glib.h>

/**
 * struct series - set the first two, and zero the rest
 * @path: as the user gave it
 * @keep: how many files to keep; 0 for all
 * @own: the names of the latest files that this run began, oldest first
 */
struct series {
	const char *path;
	guint keep;
	GQueue own;
};

/* A new string: the path of a file that starts at @time, in seconds since 1970, and is new. */
char *series_next(struct series *series, gint64 time);

/* Removes all but the newest files. This run's are newer than any other, whatever their dates. */
void series_prune(struct series *series);

void series_clear(struct series *series);

#endif /* _STACKPROF_SERIES_H */
