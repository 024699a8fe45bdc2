// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "module/base/compat.h"
#include "module/base/tracepoint.h"
#include "module/sample/hit.h"
#include "module/source/uprobe.h"

static struct sp_uprobes *uprobes_of(struct sp_event *event)
{
	return container_of(event, struct sp_uprobes, event);
}

static struct inode *inode_of(const struct sp_uprobe *uprobe)
{
	return d_real_inode(uprobe->file->f_path.dentry);
}

/*
 * Under RCU. A program is mapped before its exec makes it a target. A task can become the
 * target's user with no sign of that, so users are told apart only at a hit.
 */
static bool may_be_target(const struct sp_uprobes *uprobes, struct task_struct *process)
{
	const struct sp_target *target = &uprobes->event.sampler->target;
	struct task_struct *task;

	if (process->tgid == uprobes->tool)
		return false;
	if (process->tgid == READ_ONCE(target->awaiting_exec))
		return true;
	for_each_thread(process, task)
		if (sp_target_has_process(target, task) &&
		    (!target->cgroup || sp_target_has_cgroup(target, task)))
			return true;
	return false;
}

/* Under RCU. A leader that has exited has no address space, but its threads have. */
static bool uses(struct task_struct *process, const struct mm_struct *mm)
{
	const struct mm_struct *own;
	struct task_struct *task;

	for_each_thread(process, task) {
		own = READ_ONCE(task->mm);
		if (own)
			return own == mm;
	}
	return false;
}

static bool wants(struct uprobe_consumer *consumer, SP_UPROBE_FILTER_ARGUMENTS)
{
	const struct sp_uprobes *uprobes = container_of(consumer, struct sp_uprobe,
							consumer)->uprobes;
	struct task_struct *process;
	bool wanted = false;

	rcu_read_lock();
	if (mm == current->mm) {
		wanted = current == READ_ONCE(uprobes->checking) || may_be_target(uprobes, current);
	} else {
		for_each_process(process) {
			wanted = uses(process, mm) && may_be_target(uprobes, process);
			if (wanted)
				break;
		}
	}
	rcu_read_unlock();
	return wanted;
}

static int on_breakpoint(struct uprobe_consumer *consumer, SP_UPROBE_HANDLER_ARGUMENTS)
{
	struct sp_uprobe *uprobe = container_of(consumer, struct sp_uprobe, consumer);

	if (unlikely(current->tgid == uprobe->uprobes->tool))
		return UPROBE_HANDLER_REMOVE;
	uprobe->uprobes->on_hit(uprobe, regs);
	return 0;
}

static int arm(struct sp_uprobe *uprobe)
{
	struct uprobe *handle;

	handle = sp_uprobe_register(inode_of(uprobe), uprobe->offset, &uprobe->consumer);
	if (IS_ERR(handle))
		return PTR_ERR(handle) == -ENOMEM ? -ENOMEM : -EOPNOTSUPP;
	uprobe->handle = handle;
	return 0;
}

/* sp_uprobes_sync() has to follow. */
static void disarm(struct sp_uprobe *uprobe)
{
	if (uprobe->handle)
		sp_uprobe_unregister(inode_of(uprobe), uprobe->offset, uprobe->handle,
				     &uprobe->consumer);
	uprobe->handle = NULL;
}

/*
 * The kernel ignores an instruction that it cannot step over if the file is mapped later, and the
 * event would then be silent. It does tell if the file is mapped now.
 */
static int arm_and_check(struct sp_uprobe *uprobe)
{
	int err;

	WRITE_ONCE(uprobe->uprobes->checking, current);
	err = arm(uprobe);
	WRITE_ONCE(uprobe->uprobes->checking, NULL);
	return err;
}

static int ignore(struct uprobe_consumer *consumer, SP_UPROBE_HANDLER_ARGUMENTS)
{
	return 0;
}

/* uprobe_apply() is not exported, but a second consumer with the same filter does as much. */
static void refresh(struct work_struct *work)
{
	struct sp_uprobes *uprobes = container_of(work, struct sp_uprobes, refresh);
	struct sp_uprobe *uprobe, twin;

	mutex_lock(&uprobes->lock);
	list_for_each_entry(uprobe, &uprobes->probes, link) {
		twin = (struct sp_uprobe) {
			.consumer = { .handler = ignore, .filter = wants },
			.uprobes = uprobes,
			.file = uprobe->file,
			.offset = uprobe->offset,
		};
		arm(&twin);
		disarm(&twin);
		sp_uprobes_sync();
	}
	mutex_unlock(&uprobes->lock);
}

static void on_attach(void *data, struct cgroup *to, const char *path, struct task_struct *task,
		      bool whole_process)
{
	struct sp_uprobes *uprobes = data;

	if (sp_target_has_cgroup(&uprobes->event.sampler->target, task))
		queue_work(sp_workqueue, &uprobes->refresh);
}

static const struct sp_probe cgroup_probes[] = {
	{ "cgroup_attach_task", on_attach },
	{}
};

static int check(const struct sp_uprobes *uprobes, const struct sp_uprobe *new)
{
	const struct sp_uprobe *uprobe;

	if (!S_ISREG(inode_of(new)->i_mode) || !(new->file->f_mode & FMODE_READ))
		return -EBADF;
	if (new->offset >= i_size_read(inode_of(new)))
		return -ENOENT;
	list_for_each_entry(uprobe, &uprobes->probes, link)
		if (inode_of(uprobe) == inode_of(new) && uprobe->offset == new->offset)
			return -EEXIST;
	return 0;
}

/* A breakpoint at a wrong offset corrupts the code of other users' processes. */
int sp_uprobes_add(struct sp_event *event, const struct stackprof_probe *probe)
{
	struct sp_uprobes *uprobes = uprobes_of(event);
	struct sp_uprobe *uprobe;
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (probe->factors >> STACKPROF_PROBE_ARGUMENTS)
		return -EINVAL;
	uprobe = kmalloc(sizeof(*uprobe), GFP_KERNEL);
	if (!uprobe)
		return -ENOMEM;
	*uprobe = (struct sp_uprobe) {
		.consumer = { .handler = on_breakpoint, .filter = wants },
		.uprobes = uprobes,
		.file = fget(probe->fd),
		.offset = probe->offset,
		.size = probe->size,
		.factors = probe->factors,
	};

	mutex_lock(&uprobes->lock);
	err = uprobe->file ? check(uprobes, uprobe) : -EBADF;
	if (!err && uprobes->armed)
		err = arm_and_check(uprobe);
	if (!err)
		list_add_tail(&uprobe->link, &uprobes->probes);
	mutex_unlock(&uprobes->lock);
	if (err && uprobe->file)
		fput(uprobe->file);
	if (err)
		kfree(uprobe);
	return err;
}

void sp_uprobes_drop(struct sp_event *event)
{
	struct sp_uprobe *uprobe, *next;

	list_for_each_entry_safe(uprobe, next, &uprobes_of(event)->probes, link) {
		fput(uprobe->file);
		kfree(uprobe);
	}
}

/* The session's lock keeps new probes out, and the work is over. */
void sp_uprobes_stop(struct sp_event *event)
{
	struct sp_uprobes *uprobes = uprobes_of(event);
	struct sp_uprobe *uprobe;

	if (event->sampler->target.cgroup)
		sp_probes_unregister(cgroup_probes, uprobes);
	cancel_work_sync(&uprobes->refresh);
	uprobes->armed = false;
	list_for_each_entry(uprobe, &uprobes->probes, link)
		disarm(uprobe);
	sp_uprobes_sync();
}

int sp_uprobes_start(struct sp_event *event)
{
	struct sp_uprobes *uprobes = uprobes_of(event);
	struct sp_uprobe *uprobe;
	int err;

	uprobes->tool = current->tgid;
	err = event->sampler->target.cgroup ? sp_probes_register(cgroup_probes, uprobes) : 0;
	if (err)
		return err;

	mutex_lock(&uprobes->lock);
	uprobes->armed = true;
	list_for_each_entry(uprobe, &uprobes->probes, link)
		err = err ?: arm_and_check(uprobe);
	mutex_unlock(&uprobes->lock);
	if (err)
		sp_uprobes_stop(event);
	return err;
}

void sp_uprobes_init(struct sp_event *event)
{
	struct sp_uprobes *uprobes = uprobes_of(event);

	INIT_WORK(&uprobes->refresh, refresh);
	mutex_init(&uprobes->lock);
	INIT_LIST_HEAD(&uprobes->probes);
}

static void count_call(struct sp_uprobe *uprobe, struct pt_regs *regs)
{
	sp_hit(&uprobe->uprobes->event, &(struct sp_hit) {});
}

static void init_calls(struct sp_event *event)
{
	sp_uprobes_init(event);
	uprobes_of(event)->on_hit = count_call;
}

const struct sp_source sp_source_uprobe = {
	.name = "uprobe",
	.unit = STACKPROF_UNIT_CALLS,
	.event_size = sizeof(struct sp_uprobes),
	.cpu_size = sizeof(struct sp_hits),
	.takes_argument = true,
	.takes_late_probes = true,
	.init = init_calls,
	.add_probe = sp_uprobes_add,
	.drop_probes = sp_uprobes_drop,
	.stop_here = sp_hits_stop,
	.start = sp_uprobes_start,
	.stop = sp_uprobes_stop,
};
