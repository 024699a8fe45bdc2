/* SPDX-License-Identifier: GPL-2.0 */
/* Names come from users' threads and files, and may hold any byte. */
#ifndef _STACKPROF_TEXT_H
#define _STACKPROF_TEXT_H

#include <stdio.h>

/* A new string: @raw as one line of valid UTF-8 that does nothing to a terminal. */
char *text_printable(const char *raw);

/* Writes what text_printable() gives, with the ASCII characters in @also escaped too. */
void text_put(FILE *out, const char *raw, const char *also);

/* How many bytes of a result of text_printable() fit in so many columns. */
size_t text_fit(const char *printable, int columns);

#endif /* _STACKPROF_TEXT_H */
