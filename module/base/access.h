/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_ACCESS_H
#define _STACKPROF_ACCESS_H

/* 0 if the caller may control the profiler and see what it gathers. */
int sp_access_check(void);

#endif /* _STACKPROF_ACCESS_H */
