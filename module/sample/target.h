/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks and CPUs a session samples. */
#ifndef _STACKPROF_TARGET_H
#define _STACKPROF_TARGET_H

#include <linux/cpumask.h>
#include <linux/sched.h>
#include <linux/uidgid.h>

#include "uapi/stackprof.h"

/**
 * struct sp_target - a task must match all that is set
 * @processes: a bit for each process id, or NULL for all. Every fork sets or clears the
 *	child's, so a reused id needs no care when its former process exits
 * @by_thread: the bits are those of thread ids, and no child inherits one
 * @user: or INVALID_UID for all
 * @cgroup: or NULL
 * @awaiting_exec: a process that gets its bit at its next exec, or 0
 * @idle: the idle task counts even when it is idle
 * @cpus: where to sample
 */
struct sp_target {
	unsigned long *processes;
	bool by_thread;
	kuid_t user;
	struct cgroup *cgroup;
	pid_t awaiting_exec;
	bool idle;
	struct cpumask cpus;
};

/* Before any source starts, and after all have stopped. The addresses are the caller's. */
int sp_target_start(struct sp_target *target, const struct stackprof_start *start);
void sp_target_stop(struct sp_target *target);

/* The rest run in any context. */
bool sp_target_has_cgroup(const struct sp_target *target, struct task_struct *task);
bool sp_target_has_user(const struct sp_target *target, struct task_struct *task);

static inline bool sp_target_has_process(const struct sp_target *target,
					 const struct task_struct *task)
{
	return !target->processes ||
	       test_bit(target->by_thread ? task->pid : task->tgid, target->processes);
}

static inline bool sp_target_matches(const struct sp_target *target, struct task_struct *task)
{
	return sp_target_has_process(target, task) &&
	       (!target->cgroup || sp_target_has_cgroup(target, task)) &&
	       (!uid_valid(target->user) || sp_target_has_user(target, task));
}

/* A running task can change its user at any time, and no tracepoint tells of that. */
static inline bool sp_target_may_gain(const struct sp_target *target,
				      const struct task_struct *task)
{
	return uid_valid(target->user) && task->pid && sp_target_has_process(target, task);
}

/*
 * In a source's interrupt: whether what it interrupted is to be sampled. Other interrupts
 * are work, even on the idle task's stack. An NMI counts as a hard one.
 */
static inline bool sp_target_was_interrupted(const struct sp_target *target)
{
	return sp_target_matches(target, current) &&
	       (current->pid || target->idle || in_serving_softirq() ||
		hardirq_count() > HARDIRQ_OFFSET);
}

#endif /* _STACKPROF_TARGET_H */
