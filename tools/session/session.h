/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_SESSION_H
#define _STACKPROF_SESSION_H

#include <glib.h>

#include "tools/base/base.h"
#include "uapi/stackprof.h"

/*
 * Becomes the owner of the module's session, with STACKPROF_ATTACH_* @flags, and
 * fills in the current @settings. Returns the descriptor that holds it, or -1.
 */
int session_attach(u32 flags, bool spill, struct stackprof_settings *settings, GError **error);

#endif /* _STACKPROF_SESSION_H */
