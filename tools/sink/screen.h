/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal of stackprof top: a table of functions, the callers of one, and their keys. */
#ifndef _STACKPROF_SCREEN_H
#define _STACKPROF_SCREEN_H

#include "tools/sink/profile.h"

struct screen;

struct screen *screen_open(GError **error);

/* Gives the terminal back as it was. @screen may be NULL. */
void screen_close(struct screen *screen);

/* Shows @profile unless the screen is paused. Neither it nor its names are needed afterwards. */
void screen_show(struct screen *screen, const struct profile *profile, bool inlined);

/* Acts on the keys that are waiting. Returns false if one of them means to quit. */
bool screen_take_keys(struct screen *screen);

/* Draws all again, at the terminal's present size. */
void screen_restore(struct screen *screen);

#endif /* _STACKPROF_SCREEN_H */
