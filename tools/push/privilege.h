/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_PRIVILEGE_H
#define _STACKPROF_PRIVILEGE_H

#include "tools/base/error.h"

/*
 * For good: root becomes nobody, and all capabilities go. Descriptors stay open, and other
 * processes of the same user cannot get at them, or at our memory.
 */
bool privilege_drop(GError **error);

#endif /* _STACKPROF_PRIVILEGE_H */
