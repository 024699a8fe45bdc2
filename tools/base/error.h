/* SPDX-License-Identifier: GPL-2.0 */
/* Library functions fail with a GError whose message is one line that names the cause. */
#ifndef _STACKPROF_ERROR_H
#define _STACKPROF_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* Both set @error and return false; fail_errno() appends the text of errno. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One line on standard error, after the program's name, with control characters escaped. */
void notice(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif /* _STACKPROF_ERROR_H */
