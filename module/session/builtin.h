/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The session that the files in /proc/stackprof drive, and whose samples are trace events.
 * Its settings are also where each tool starts from. All of these may sleep.
 */
#ifndef _STACKPROF_BUILTIN_H
#define _STACKPROF_BUILTIN_H

#include "module/session/settings.h"

void sp_builtin_exit(void);

void sp_builtin_get(struct stackprof_settings *settings, struct stackprof_event *event);
void sp_builtin_show(const struct sp_setting *setting, struct seq_file *out);
int sp_builtin_set(const struct sp_setting *setting, const char *text);
bool sp_builtin_is_enabled(void);
int sp_builtin_enable(bool enable);

/* Of its latest run, even if that has stopped. */
void sp_builtin_count(struct stackprof_counts *counts);

#endif /* _STACKPROF_BUILTIN_H */
