// SPDX-License-Identifier: GPL-2.0
/* /proc/stackprof/control, as uapi/stackprof.h describes it. */
#include <linux/capability.h>
#include <linux/compat.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "module/base/access.h"
#include "module/object/symbol.h"
#include "module/procfs/procfs.h"
#include "module/sample/maps.h"
#include "module/session/builtin.h"
#include "module/session/session.h"

#define IS_ZERO(member)	(!memchr_inv(&(member), 0, sizeof(member)))

union argument {
	struct stackprof_attach attach;
	struct stackprof_event event;
	struct stackprof_probe probe;
	struct stackprof_start start;
	struct stackprof_stats stats;
	struct stackprof_object object;
	struct stackprof_load load;
	struct stackprof_load_layout layout;
	struct stackprof_symbol symbol;
};

/* A descriptor keeps its session until its last reference, or mapping, is gone. */
static struct sp_session *session_of(struct file *file)
{
	/* Pairs with attach(). */
	return smp_load_acquire(&file->private_data);
}

static long attach(struct file *file, struct stackprof_attach *request)
{
	struct sp_session *session;

	if ((request->flags & ~STACKPROF_ATTACH_SPILL) || !IS_ZERO(request->reserved))
		return -EINVAL;
	session = sp_session_open(request);
	if (IS_ERR(session))
		return PTR_ERR(session);
	if (cmpxchg(&file->private_data, NULL, session)) {
		sp_session_close(session);
		return -EISCONN;
	}
	sp_builtin_get(&request->settings, &request->event);
	return 0;
}

static long add_event(struct sp_session *session, struct stackprof_event *event)
{
	if (!memchr(event->name, 0, sizeof(event->name)) || !IS_ZERO(event->reserved))
		return -EINVAL;
	return sp_session_add_event(session, event);
}

static long add_probe(struct sp_session *session, const struct stackprof_probe *probe)
{
	if (!memchr(probe->name, 0, sizeof(probe->name)) || !IS_ZERO(probe->reserved))
		return -EINVAL;
	return sp_session_add_probe(session, probe);
}

static long start(struct sp_session *session, const struct stackprof_start *request)
{
	const u32 known = STACKPROF_START_ON_EXEC | STACKPROF_START_CGROUP |
			  STACKPROF_START_THREADS | STACKPROF_START_USER;

	if ((request->flags & ~known) || !IS_ZERO(request->reserved))
		return -EINVAL;
	return sp_session_start(session, request);
}

/* This reaches past every permission on the file and the path to it. */
static long open_object(const struct sp_session *session, unsigned long id)
{
	struct file *opened;
	int fd;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (id > STACKPROF_OBJECT_ID_MAX)
		return -ENOENT;

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	opened = sp_object_open(id, session->sampler.tool);
	if (IS_ERR(opened)) {
		put_unused_fd(fd);
		return PTR_ERR(opened);
	}
	fd_install(fd, opened);
	return fd;
}

static long load_table(const struct sp_session *session, const struct stackprof_load *request)
{
	if (request->flags & ~STACKPROF_LOAD_KEEP)
		return -EINVAL;
	if (!(request->flags & STACKPROF_LOAD_KEEP) && !session)
		return -ENOTCONN;
	return sp_table_load(request, session ? session->sampler.tool : 0);
}

static long run_in_session(struct sp_session *session, unsigned int command, union argument *arg,
			   unsigned long value)
{
	switch (command) {
	case STACKPROF_IOC_ADD_EVENT:
		return add_event(session, &arg->event);
	case STACKPROF_IOC_ADD_PROBE:
		return add_probe(session, &arg->probe);
	case STACKPROF_IOC_SWEEP:
		return sp_session_sweep(session);
	case STACKPROF_IOC_START:
		return start(session, &arg->start);
	case STACKPROF_IOC_STOP:
		sp_session_stop(session);
		return 0;
	case STACKPROF_IOC_STATS:
		sp_session_count(session, arg->stats.events, 1);
		return 0;
	case STACKPROF_IOC_OPEN:
		return open_object(session, value);
	case STACKPROF_IOC_LOAD_LAYOUT:
		if (!capable(CAP_SYS_ADMIN) && !capable(CAP_SYS_PTRACE))
			return -EPERM;
		return sp_layout_load(&arg->layout, session->sampler.tool);
	case STACKPROF_IOC_REOFFER:
		return sp_object_reoffer(value, session->sampler.tool);
	case STACKPROF_IOC_FLUSH:
		sp_maps_flush(session->sampler.maps);
		return 0;
	case STACKPROF_IOC_SYMBOL:
		memset_after(&arg->symbol, 0, generation);
		sp_symbol_find(&arg->symbol);
		return 0;
	default:
		return -ENOTTY;
	}
}

static long run(struct file *file, unsigned int command, union argument *arg, unsigned long value)
{
	struct sp_session *session = session_of(file);

	switch (command) {
	case STACKPROF_IOC_VERSION:
		return STACKPROF_UAPI_VERSION;
	case STACKPROF_IOC_ATTACH:
		return attach(file, &arg->attach);
	case STACKPROF_IOC_OBJECT:
		memset_after(&arg->object, 0, id);
		return sp_object_describe(&arg->object);
	case STACKPROF_IOC_LOAD:
		return load_table(session, &arg->load);
	default:
		return session ? run_in_session(session, command, arg, value) : -ENOTCONN;
	}
}

/* Each command's number tells the size of its argument, and which way that goes. */
static long control_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	const size_t size = _IOC_SIZE(command);
	void __user *user = (void __user *)value;
	union argument *arg;
	long result;

	if (_IOC_TYPE(command) != STACKPROF_IOC || size > sizeof(*arg))
		return -ENOTTY;
	arg = kzalloc(size, GFP_KERNEL);
	if (!arg)
		return -ENOMEM;

	if ((_IOC_DIR(command) & _IOC_WRITE) && copy_from_user(arg, user, size))
		result = -EFAULT;
	else
		result = run(file, command, arg, value);
	if (!result && (_IOC_DIR(command) & _IOC_READ) && copy_to_user(user, arg, size))
		result = -EFAULT;
	kfree(arg);
	return result;
}

#ifdef CONFIG_COMPAT
static long control_compat_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	return control_ioctl(file, command, (unsigned long)compat_ptr(value));
}
#endif

static int control_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct sp_session *session = session_of(file);

	return session ? sp_channel_mmap(session->sampler.channel, vma) : -ENOTCONN;
}

static __poll_t control_poll(struct file *file, poll_table *wait)
{
	struct sp_session *session = session_of(file);

	return session ? sp_channel_poll(session->sampler.channel, file, wait) : EPOLLERR;
}

/* procfs does not pin modules, and unloading under a tool would cut its recording short. */
static int control_open(struct inode *inode, struct file *file)
{
	int err = sp_access_check();

	if (err)
		return err;
	if (!try_module_get(THIS_MODULE))
		return -ENODEV;
	return nonseekable_open(inode, file);
}

static int control_release(struct inode *inode, struct file *file)
{
	if (session_of(file))
		sp_session_close(session_of(file));
	module_put(THIS_MODULE);
	return 0;
}

const struct proc_ops sp_control_ops = {
	.proc_open = control_open,
	.proc_release = control_release,
	.proc_mmap = control_mmap,
	.proc_poll = control_poll,
	.proc_ioctl = control_ioctl,
#ifdef CONFIG_COMPAT
	.proc_compat_ioctl = control_compat_ioctl,
#endif
};
