/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_SESSION_INTERNAL_H
#define _STACKPROF_SESSION_INTERNAL_H

#include "module/session/session.h"

/* Guards the other two. Nests inside the CPU hotplug lock. */
extern struct mutex sp_sessions_lock;
extern struct list_head sp_sessions;
extern struct stackprof_counts sp_closed_counts;

/* cpus.c. The second also undoes a start that failed. */
int sp_session_start_cpus(struct sp_session *session);
void sp_session_stop_cpus(struct sp_session *session);

#endif /* _STACKPROF_SESSION_INTERNAL_H */
