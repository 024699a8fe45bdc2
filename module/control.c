// SPDX-License-Identifier: GPL-2.0
/* /proc/stackprof/control, as uapi/stackprof.h describes it. */
#include <linux/capability.h>
#include <linux/compat.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "module/access.h"
#include "module/control.h"
#include "module/object/object.h"
#include "module/session.h"
#include "module/spill.h"

static long attach(struct file *file, void __user *arg)
{
	struct stackprof_attach request;
	int err;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if ((request.flags & ~(STACKPROF_ATTACH_JOIN | STACKPROF_ATTACH_SPILL_ALL)) ||
	    memchr_inv(request.reserved, 0, sizeof(request.reserved)))
		return -EINVAL;

	err = sp_session_attach(file, &request);
	if (err)
		return err;
	return copy_to_user(arg, &request, sizeof(request)) ? -EFAULT : 0;
}

static long start(struct file *file, void __user *arg)
{
	struct stackprof_start request;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if ((request.flags & ~(STACKPROF_START_ON_EXEC | STACKPROF_START_CGROUP)) ||
	    memchr_inv(request.reserved, 0, sizeof(request.reserved)))
		return -EINVAL;
	return sp_session_start(file, &request);
}

static long get_stats(void __user *arg)
{
	struct stackprof_stats stats;

	sp_run_stats(&stats);
	return copy_to_user(arg, &stats, sizeof(stats)) ? -EFAULT : 0;
}

static long get_object(struct stackprof_object __user *arg)
{
	struct stackprof_object *info = kzalloc(sizeof(*info), GFP_KERNEL);
	int err;

	if (!info)
		return -ENOMEM;
	err = get_user(info->id, &arg->id) ?: sp_object_describe(info);
	if (!err && copy_to_user(arg, info, sizeof(*info)))
		err = -EFAULT;
	kfree(info);
	return err;
}

/* This reaches past every permission on the file and the path to it. */
static long open_object(struct file *file, unsigned long id)
{
	struct file *opened;
	int fd;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (!sp_session_is_owner(file))
		return -ENOTCONN;
	if (id > STACKPROF_OBJECT_ID_MAX)
		return -ENOENT;

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	opened = sp_object_open(id);
	if (IS_ERR(opened)) {
		put_unused_fd(fd);
		return PTR_ERR(opened);
	}
	fd_install(fd, opened);
	return fd;
}

static long load_table(struct file *file, void __user *arg)
{
	struct stackprof_load request;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (request.flags & ~STACKPROF_LOAD_KEEP)
		return -EINVAL;
	if (!(request.flags & STACKPROF_LOAD_KEEP) && !sp_session_is_owner(file))
		return -ENOTCONN;
	return sp_table_load(&request);
}

static long control_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	void __user *arg = (void __user *)value;

	switch (command) {
	case STACKPROF_IOC_VERSION:
		return STACKPROF_UAPI_VERSION;
	case STACKPROF_IOC_ATTACH:
		return attach(file, arg);
	case STACKPROF_IOC_START:
		return start(file, arg);
	case STACKPROF_IOC_STOP:
		return sp_session_stop(file);
	case STACKPROF_IOC_STATS:
		return get_stats(arg);
	case STACKPROF_IOC_OBJECT:
		return get_object(arg);
	case STACKPROF_IOC_OPEN:
		return open_object(file, value);
	case STACKPROF_IOC_REOFFER:
		return sp_session_is_owner(file) ? sp_object_reoffer(value) : -ENOTCONN;
	case STACKPROF_IOC_LOAD:
		return load_table(file, arg);
	default:
		return -ENOTTY;
	}
}

#ifdef CONFIG_COMPAT
static long control_compat_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	return control_ioctl(file, command, (unsigned long)compat_ptr(value));
}
#endif

static ssize_t control_read(struct file *file, char __user *to, size_t room, loff_t *position)
{
	return sp_session_is_owner(file) ? sp_spills_read(to, room) : -ENOTCONN;
}

static __poll_t control_poll(struct file *file, poll_table *wait)
{
	return sp_session_is_owner(file) ? sp_spills_poll(file, wait) : EPOLLERR;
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
	sp_session_detach(file);
	module_put(THIS_MODULE);
	return 0;
}

const struct proc_ops sp_control_ops = {
	.proc_open = control_open,
	.proc_release = control_release,
	.proc_read = control_read,
	.proc_poll = control_poll,
	.proc_ioctl = control_ioctl,
#ifdef CONFIG_COMPAT
	.proc_compat_ioctl = control_compat_ioctl,
#endif
};
