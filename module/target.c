// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/cpumask.h>
#include <linux/pid.h>
#include <linux/slab.h>
#include <linux/threads.h>
#include <linux/uaccess.h>

#include "module/run.h"
#include "module/target.h"
#include "module/tracepoint.h"

/*
 * A bit for each process id, or NULL for all. Every fork sets or clears the
 * child's, so a reused id needs no care when its former process exits.
 */
static unsigned long *processes __read_mostly;
static pid_t awaiting_exec __read_mostly;
static struct cgroup *cgroup __read_mostly;
static struct cpumask cpus;

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	bool followed = test_bit(parent->tgid, processes);

	if (test_bit(child->tgid, processes) != followed)
		assign_bit(child->tgid, processes, followed);
	if (child->pid == READ_ONCE(awaiting_exec))
		WRITE_ONCE(awaiting_exec, 0);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	if (task->tgid == READ_ONCE(awaiting_exec))
		set_bit(task->tgid, processes);
}

static struct sp_probe probes[] = {
	{ "sched_process_fork", on_fork },
	{ "sched_process_exec", on_exec },
	{}
};

static int add_process(u32 pid, bool on_next_exec)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(pid), PIDTYPE_TGID);
	if (task && on_next_exec)
		WRITE_ONCE(awaiting_exec, task->tgid);
	else if (task)
		set_bit(task->tgid, processes);
	rcu_read_unlock();
	return task ? 0 : -ESRCH;
}

static int choose_processes(const struct stackprof_start *start)
{
	const bool on_next_exec = start->flags & STACKPROF_START_ON_EXEC;
	const u32 __user *pids = u64_to_user_ptr(start->pids);
	unsigned int i;
	u32 pid;
	int err;

	if (on_next_exec && start->nr_pids != 1)
		return -EINVAL;
	if (!start->nr_pids)
		return 0;

	processes = kvcalloc(BITS_TO_LONGS(PID_MAX_LIMIT), sizeof(long), GFP_KERNEL);
	if (!processes)
		return -ENOMEM;
	err = sp_probes_register(probes);
	for (i = 0; !err && i < start->nr_pids; i++)
		err = get_user(pid, pids + i) ?: add_process(pid, on_next_exec);
	return err;
}

static int choose_cpus(const struct stackprof_start *start)
{
	const u32 __user *ids = u64_to_user_ptr(start->cpus);
	unsigned int i;
	u32 id;

	cpumask_copy(&cpus, start->nr_cpus ? cpu_none_mask : cpu_possible_mask);
	for (i = 0; i < start->nr_cpus; i++) {
		if (get_user(id, ids + i))
			return -EFAULT;
		if (id >= nr_cpu_ids || !cpu_possible(id))
			return -ENXIO;
		cpumask_set_cpu(id, &cpus);
	}
	return 0;
}

static int choose_cgroup(const struct stackprof_start *start)
{
	struct cgroup *found = ERR_PTR(-EOPNOTSUPP);

	if (!(start->flags & STACKPROF_START_CGROUP))
		return 0;
#ifdef CONFIG_CGROUPS
	found = cgroup_get_from_fd(start->cgroup_fd);
#endif
	if (IS_ERR(found))
		return PTR_ERR(found);
	cgroup = found;
	return 0;
}

int sp_target_start(const struct stackprof_start *start)
{
	int err;

	if (start->nr_pids > STACKPROF_MAX_TARGETS || start->nr_cpus > STACKPROF_MAX_TARGETS)
		return -E2BIG;

	err = choose_cpus(start) ?: choose_cgroup(start) ?: choose_processes(start);
	if (err)
		sp_target_stop();
	return err;
}

void sp_target_stop(void)
{
	sp_probes_unregister(probes);
	kvfree(processes);
	processes = NULL;
	awaiting_exec = 0;
#ifdef CONFIG_CGROUPS
	if (cgroup)
		cgroup_put(cgroup);
#endif
	cgroup = NULL;
}

bool sp_target_has_cpu(unsigned int cpu)
{
	return cpumask_test_cpu(cpu, &cpus);
}

bool sp_target_has_process(const struct task_struct *task)
{
	return !processes || test_bit(task->tgid, processes);
}

static bool in_cgroup(struct task_struct *task)
{
	bool inside;

	rcu_read_lock();
	inside = task_under_cgroup_hierarchy(task, cgroup);
	rcu_read_unlock();
	return inside;
}

bool sp_target_matches(struct task_struct *task)
{
	return sp_target_has_process(task) && (!cgroup || in_cgroup(task));
}

/* Interrupts are work, even on the idle task's stack. An NMI counts as a hard one. */
bool sp_target_was_interrupted(void)
{
	return sp_target_matches(current) &&
	       (current->pid || sp_run.settings.idle || in_serving_softirq() ||
		hardirq_count() > HARDIRQ_OFFSET);
}
