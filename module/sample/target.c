// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/slab.h>
#include <linux/threads.h>
#include <linux/uaccess.h>

#include "module/base/tracepoint.h"
#include "module/sample/target.h"

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct sp_target *target = data;
	const bool followed = !target->by_thread && test_bit(parent->tgid, target->processes);
	const pid_t id = target->by_thread ? child->pid : child->tgid;

	if (test_bit(id, target->processes) != followed)
		assign_bit(id, target->processes, followed);
	if (child->pid == READ_ONCE(target->awaiting_exec))
		WRITE_ONCE(target->awaiting_exec, 0);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	struct sp_target *target = data;

	if (task->tgid == READ_ONCE(target->awaiting_exec))
		set_bit(task->tgid, target->processes);
	/* A thread that calls exec takes the id of its group's leader. */
	if (target->by_thread && old_pid != task->pid)
		assign_bit(task->pid, target->processes, test_bit(old_pid, target->processes));
}

static const struct sp_probe probes[] = {
	{ "sched_process_fork", on_fork },
	{ "sched_process_exec", on_exec },
	{}
};

static int add_process(struct sp_target *target, u32 pid, bool on_next_exec)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(pid), target->by_thread ? PIDTYPE_PID : PIDTYPE_TGID);
	if (task && on_next_exec)
		WRITE_ONCE(target->awaiting_exec, task->tgid);
	else if (task)
		set_bit(target->by_thread ? task->pid : task->tgid, target->processes);
	rcu_read_unlock();
	return task ? 0 : -ESRCH;
}

static int choose_processes(struct sp_target *target, const struct stackprof_start *start)
{
	const bool on_next_exec = start->flags & STACKPROF_START_ON_EXEC;
	const u32 __user *pids = u64_to_user_ptr(start->pids);
	unsigned int i;
	u32 pid;
	int err;

	target->by_thread = start->flags & STACKPROF_START_THREADS;
	if (on_next_exec && (start->nr_pids != 1 || target->by_thread))
		return -EINVAL;
	if (!start->nr_pids)
		return 0;

	target->processes = kvcalloc(BITS_TO_LONGS(PID_MAX_LIMIT), sizeof(long), GFP_KERNEL);
	if (!target->processes)
		return -ENOMEM;
	err = sp_probes_register(probes, target);
	if (err) {
		kvfree(target->processes);
		target->processes = NULL;
	}
	for (i = 0; !err && i < start->nr_pids; i++)
		err = get_user(pid, pids + i) ?: add_process(target, pid, on_next_exec);
	return err;
}

static int choose_cpus(struct sp_target *target, const struct stackprof_start *start)
{
	const u32 __user *ids = u64_to_user_ptr(start->cpus);
	unsigned int i;
	u32 id;

	cpumask_copy(&target->cpus, start->nr_cpus ? cpu_none_mask : cpu_possible_mask);
	for (i = 0; i < start->nr_cpus; i++) {
		if (get_user(id, ids + i))
			return -EFAULT;
		if (id >= nr_cpu_ids || !cpu_possible(id))
			return -ENXIO;
		cpumask_set_cpu(id, &target->cpus);
	}
	return 0;
}

static int choose_cgroup(struct sp_target *target, const struct stackprof_start *start)
{
	struct cgroup *found = ERR_PTR(-EOPNOTSUPP);

	if (!(start->flags & STACKPROF_START_CGROUP))
		return 0;
#ifdef CONFIG_CGROUPS
	found = cgroup_get_from_fd(start->cgroup_fd);
#endif
	if (IS_ERR(found))
		return PTR_ERR(found);
	target->cgroup = found;
	return 0;
}

static int choose_user(struct sp_target *target, const struct stackprof_start *start)
{
	if (!(start->flags & STACKPROF_START_USER))
		return start->uid ? -EINVAL : 0;
	target->user = make_kuid(current_user_ns(), start->uid);
	return uid_valid(target->user) ? 0 : -EINVAL;
}

int sp_target_start(struct sp_target *target, const struct stackprof_start *start)
{
	int err;

	if (start->nr_pids > STACKPROF_MAX_TARGETS || start->nr_cpus > STACKPROF_MAX_TARGETS)
		return -E2BIG;

	*target = (struct sp_target) { .user = INVALID_UID, .idle = start->settings.idle };
	err = choose_cpus(target, start) ?: choose_cgroup(target, start) ?:
	      choose_user(target, start) ?: choose_processes(target, start);
	if (err)
		sp_target_stop(target);
	return err;
}

void sp_target_stop(struct sp_target *target)
{
	if (target->processes)
		sp_probes_unregister(probes, target);
	kvfree(target->processes);
#ifdef CONFIG_CGROUPS
	if (target->cgroup)
		cgroup_put(target->cgroup);
#endif
}

bool sp_target_has_cgroup(const struct sp_target *target, struct task_struct *task)
{
	bool inside;

	rcu_read_lock();
	inside = task_under_cgroup_hierarchy(task, target->cgroup);
	rcu_read_unlock();
	return inside;
}

bool sp_target_has_user(const struct sp_target *target, struct task_struct *task)
{
	const struct cred *cred;
	bool theirs;

	rcu_read_lock();
	cred = __task_cred(task);
	theirs = uid_eq(cred->uid, target->user) || uid_eq(cred->euid, target->user);
	rcu_read_unlock();
	return theirs;
}
