/* SPDX-License-Identifier: GPL-2.0 */
/* Breakpoints at the functions of programs and libraries, in the processes that are targets. */
#ifndef _STACKPROF_UPROBE_H
#define _STACKPROF_UPROBE_H

#include <linux/uprobes.h>
#include <linux/workqueue.h>

#include "module/source/source.h"

struct sp_uprobes;

/**
 * struct sp_uprobe - one function
 * @consumer: for the kernel
 * @uprobes: that it is one of
 * @link: in their list
 * @file: keeps the inode
 * @offset: see &struct stackprof_probe, also for the next two
 * @size: of the function
 * @factors: of an allocator
 * @handle: while it is registered
 */
struct sp_uprobe {
	struct uprobe_consumer consumer;
	struct sp_uprobes *uprobes;
	struct list_head link;
	struct file *file;
	u64 offset;
	u32 size;
	u32 factors;
	struct uprobe *handle;
};

/**
 * struct sp_uprobes - an event of them. Its source may have more after this
 * @event: as any other
 * @on_hit: runs in the task, and may sleep
 * @tool: the process that started it. It is no target, since it would sample its own work
 * @checking: a thread of that process, while it has breakpoints put into it as a check
 * @refresh: puts them into a process that has entered the target's cgroup
 * @lock: guards the rest
 * @armed: the probes are registered
 * @probes: of &struct sp_uprobe
 */
struct sp_uprobes {
	struct sp_event event;
	void (*on_hit)(struct sp_uprobe *uprobe, struct pt_regs *regs);
	pid_t tool;
	const struct task_struct *checking;
	struct work_struct refresh;
	struct mutex lock;	/* nests inside the session's */
	bool armed;
	struct list_head probes;
};

/* For &struct sp_source. After the first, set @on_hit. */
void sp_uprobes_init(struct sp_event *event);
int sp_uprobes_add(struct sp_event *event, const struct stackprof_probe *probe);
void sp_uprobes_drop(struct sp_event *event);
int sp_uprobes_start(struct sp_event *event);
void sp_uprobes_stop(struct sp_event *event);

#endif /* _STACKPROF_UPROBE_H */
