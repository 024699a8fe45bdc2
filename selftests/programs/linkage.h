/* SPDX-License-Identifier: GPL-2.0 */
/* The library that linkage.c binds lazily. */
#ifndef _STACKPROF_LINKAGE_H
#define _STACKPROF_LINKAGE_H

extern void (*while_resolving)(void);
void resolved(void);

#endif /* _STACKPROF_LINKAGE_H */
