/* SPDX-License-Identifier: GPL-2.0 */
/* The command that is profiled: forked early, and held until sampling has started. */
#ifndef _STACKPROF_CHILD_H
#define _STACKPROF_CHILD_H

#include <signal.h>

#include "tools/base/account.h"

/**
 * struct child - start from all zeros
 * @pid: 0 if there is none, or it has been waited for
 * @program: the file that it runs
 * @channel: tells it to go on, and brings back the errno of a failed exec
 * @status: as a shell would give it, once it has been waited for
 * @run_as: the caller may set it before the fork
 */
struct child {
	pid_t pid;
	char *program;
	int channel;
	int status;
	struct account run_as;
};

/* Call it while there is one thread and before limits change. The command gets @mask. */
bool child_fork(struct child *child, char **argv, const sigset_t *mask, GError **error);

bool child_release(struct child *child, GError **error);

/* Whether it has exited, without waiting for that. */
bool child_has_exited(struct child *child);

/* Waits for it, and frees what @child holds. One that was never released does not run. */
int child_wait(struct child *child);

#endif /* _STACKPROF_CHILD_H */
