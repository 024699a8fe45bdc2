/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's cgroup, and what its path says about the service or container that runs in it. */
#ifndef _STACKPROF_CGROUP_H
#define _STACKPROF_CGROUP_H

#include "tools/base/arena.h"

/**
 * struct cgroup - each member but @path is NULL where the path does not give it
 * @path: from the root of the hierarchy, such as "/system.slice/nginx.service"
 * @unit: the systemd service, scope or other unit, such as "nginx.service"
 * @container: its id, in 64 hex digits
 * @pod: the uid of the Kubernetes pod
 */
struct cgroup {
	const char *path;
	const char *unit;
	const char *container;
	const char *pod;
};

/* All of the result is in @arena, with a copy of @path. */
struct cgroup *cgroup_new(struct arena *arena, const char *path);

#endif /* _STACKPROF_CGROUP_H */
