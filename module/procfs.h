/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_PROCFS_H
#define _STACKPROF_PROCFS_H

int sp_procfs_init(void);
void sp_procfs_exit(void);

#endif /* _STACKPROF_PROCFS_H */
