/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_PROCFS_H
#define _STACKPROF_PROCFS_H

#include <linux/proc_fs.h>
#include <linux/seq_file.h>

int sp_procfs_init(void);
void sp_procfs_exit(void);

/* control.c */
extern const struct proc_ops sp_control_ops;

/* tally_file.c */
int sp_histogram_show(struct seq_file *out, const void *data);
int sp_histogram_store(const char *text, const void *data);
int sp_resolution_show(struct seq_file *out, const void *data);
int sp_resolution_store(const char *text, const void *data);
int sp_arcs_show(struct seq_file *out, const void *data);
int sp_arcs_store(const char *text, const void *data);

#endif /* _STACKPROF_PROCFS_H */
