/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between kernel versions. features.mk defines the SP_HAVE_* macros. */
#ifndef _STACKPROF_COMPAT_H
#define _STACKPROF_COMPAT_H

#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/trace.h>
#include <linux/uprobes.h>

#ifdef SP_HAVE_HRTIMER_BASES
#include <linux/hrtimer_bases.h>
#endif

#ifndef CONFIG_EVENT_TRACING
#error "stackprof needs a kernel with CONFIG_EVENT_TRACING"
#endif

#ifndef PF_USER_WORKER
#define PF_USER_WORKER 0
#endif

#ifdef SP_HAVE_SHMEM_VMA_FLAGS
#define SP_NO_SHMEM_FLAGS EMPTY_VMA_FLAGS
#else
#define SP_NO_SHMEM_FLAGS 0
#endif

#ifndef SP_HAVE_FILE_USER_PATH
static inline const struct path *file_user_path(struct file *file)
{
	return &file->f_path;
}
#endif

#ifndef SP_HAVE_INODE_GET_CTIME
static inline struct timespec64 inode_get_ctime(const struct inode *inode)
{
	return inode->i_ctime;
}
#endif

#ifndef SP_HAVE_INODE_GET_MTIME
static inline struct timespec64 inode_get_mtime(const struct inode *inode)
{
	return inode->i_mtime;
}
#endif

#ifndef SP_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* The second argument of the hrtimer_expire_entry tracepoint. */
#ifdef SP_HAVE_EXPIRY_TIME_BY_VALUE
#define sp_expiry_time ktime_t
#else
#define sp_expiry_time ktime_t *
#endif

/* For an exiting task: true from just before it wakes whoever waits to reuse its stack. */
static inline bool sp_task_released_mm(const struct task_struct *task)
{
#if !defined(CONFIG_FUTEX)
	return true;
#elif defined(SP_HAVE_FUTEX_SCHED_DATA)
	return task->futex.state == FUTEX_STATE_DEAD;
#else
	return task->futex_state == FUTEX_STATE_DEAD;
#endif
}

/* With @init, the code that is freed once the module has started. */
static inline unsigned long sp_module_text(const struct module *module, bool init,
					   unsigned long *size)
{
#ifdef SP_HAVE_MODULE_MEMORY
	const struct module_memory *memory = &module->mem[init ? MOD_INIT_TEXT : MOD_TEXT];

	*size = memory->size;
#else
	const struct module_layout *memory = init ? &module->init_layout : &module->core_layout;

	*size = memory->text_size;
#endif
	return (unsigned long)memory->base;
}

static inline struct trace_array *sp_trace_instance(const char *name)
{
#ifdef SP_HAVE_INSTANCE_SYSTEMS
	return trace_array_get_by_name(name, NULL);
#else
	return trace_array_get_by_name(name);
#endif
}

/* True from the first time that the function-graph tracer is on, for as long as the task lives. */
static inline bool sp_task_is_graph_traced(const struct task_struct *task)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	return task->ret_stack;
#else
	return false;
#endif
}

#ifdef SP_HAVE_UPROBE_DATA
#define SP_UPROBE_HANDLER_ARGUMENTS struct pt_regs *regs, __u64 *data
#else
#define SP_UPROBE_HANDLER_ARGUMENTS struct pt_regs *regs
#endif

#ifdef SP_HAVE_UPROBE_FILTER_CTX
#define SP_UPROBE_FILTER_ARGUMENTS enum uprobe_filter_ctx ctx, struct mm_struct *mm
#else
#define SP_UPROBE_FILTER_ARGUMENTS struct mm_struct *mm
#endif

/* Where a uprobe has no handle, what stands for one is only not NULL. */
static inline struct uprobe *sp_uprobe_register(struct inode *inode, loff_t offset,
						struct uprobe_consumer *consumer)
{
#ifdef SP_HAVE_UPROBE_HANDLE
	return uprobe_register(inode, offset, 0, consumer);
#else
	return ERR_PTR(uprobe_register(inode, offset, consumer)) ?: ZERO_SIZE_PTR;
#endif
}

/* The consumer's functions may run until sp_uprobes_sync() has returned. */
static inline void sp_uprobe_unregister(struct inode *inode, loff_t offset, struct uprobe *handle,
					struct uprobe_consumer *consumer)
{
#ifdef SP_HAVE_UPROBE_HANDLE
	uprobe_unregister_nosync(handle, consumer);
#else
	uprobe_unregister(inode, offset, consumer);
#endif
}

static inline void sp_uprobes_sync(void)
{
#ifdef SP_HAVE_UPROBE_HANDLE
	uprobe_unregister_sync();
#endif
}

#endif /* _STACKPROF_COMPAT_H */
