/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who may sample, and with what settings. Either the files in /proc/stackprof
 * are in charge, or one tool is, through its descriptor. All of these may sleep.
 */
#ifndef _STACKPROF_SESSION_H
#define _STACKPROF_SESSION_H

#include "module/run.h"
#include "module/settings.h"

void sp_session_init(void);
void sp_session_exit(void);

/* For the files. Changes fail with -EBUSY while a tool is in charge. */
bool sp_session_get(struct stackprof_settings *settings);
int sp_session_set(const struct sp_setting *setting, const char *text);
int sp_session_enable(bool enable);

/* For a tool. All but the first fail with -ENOTCONN unless @tool is in charge. */
int sp_session_attach(const void *tool, struct stackprof_attach *attach);
int sp_session_start(const void *tool, const struct stackprof_start *start);
int sp_session_stop(const void *tool);
int sp_session_detach(const void *tool);
bool sp_session_is_owner(const void *tool);

#endif /* _STACKPROF_SESSION_H */
