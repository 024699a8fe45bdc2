/* SPDX-License-Identifier: GPL-2.0 */
/* Names come from users' threads and files, and may hold any byte. */
#ifndef _STACKPROF_TEXT_H
#define _STACKPROF_TEXT_H

/* A new string: @raw as one line of valid UTF-8 that does nothing to a terminal. */
char *text_printable(const char *raw);

#endif /* _STACKPROF_TEXT_H */
