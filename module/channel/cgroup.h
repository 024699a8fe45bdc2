/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells the tool of a task's cgroup. The path is sent with the first sample, since a short-lived
 * container is gone before the tool could look its id up.
 *
 * This takes no lock, and runs in any context in which RCU is watching. The task need not be
 * the current one, but must not be freed meanwhile.
 */
#ifndef _STACKPROF_CHANNEL_CGROUP_H
#define _STACKPROF_CHANNEL_CGROUP_H

#include <linux/cgroup.h>

#include "module/channel/writer.h"

#ifdef CONFIG_CGROUPS

void sp_cgroup_define(struct sp_writer *writer, struct cgroup *cgroup);

/*
 * Returns the id for &sp_sample.cgroup. It sends the path if the tool lacks it, so pass @writer
 * only where sp_write_sample() may be called. With NULL, the sample has a cgroup only if its
 * ring still has that one from another sample.
 */
static inline u64 sp_cgroup_note(struct sp_writer *writer, struct task_struct *task)
{
	struct cgroup *cgroup;
	u64 id;

	rcu_read_lock_sched();
	cgroup = task_dfl_cgroup(task);
	id = cgroup_id(cgroup);
	if (writer && unlikely(writer->cgroups[STACKPROF_CGROUP_SLOT(id)] != id))
		sp_cgroup_define(writer, cgroup);
	rcu_read_unlock_sched();
	return id;
}

#else

static inline u64 sp_cgroup_note(struct sp_writer *writer, struct task_struct *task)
{
	return 0;
}

#endif

#endif /* _STACKPROF_CHANNEL_CGROUP_H */
