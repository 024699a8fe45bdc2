/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_CONTROL_H
#define _STACKPROF_CONTROL_H

#include <linux/proc_fs.h>

extern const struct proc_ops sp_control_ops;

#endif /* _STACKPROF_CONTROL_H */
