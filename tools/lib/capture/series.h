/* SPDX-License-Identifier: GPL-2.0 */
/* The files of a rotating recording: NAME.EXT becomes NAME-20240131T235959Z.EXT. */
#ifndef _STACKPROF_SERIES_H
#define _STACKPROF_SERIES_H

#include <glib.h>

/* A new string: the name of the file that starts at @time, in seconds since 1970. */
char *series_name(const char *path, gint64 time);

/* Removes all but the newest @keep files of the series, those of earlier runs too. */
void series_prune(const char *path, guint keep);

#endif /* _STACKPROF_SERIES_H */
