// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mutex.h>
#include <linux/pid_namespace.h>

#include "module/object/object.h"
#include "module/session.h"
#include "module/spill.h"

/* Guards all below, and starting and stopping. Nests outside the CPU hotplug lock. */
static DEFINE_MUTEX(session_lock);
/* What the files were told. A tool's settings never get here, so they go with it. */
static struct stackprof_start file_request;
static bool file_enabled;
static const void *owner;

void sp_session_init(void)
{
	sp_settings_default(&file_request.settings);
}

void sp_session_exit(void)
{
	sp_run_stop();
}

static void resume_file_run(void)
{
	int err = file_enabled ? sp_run_start(&file_request, &init_pid_ns) : 0;

	if (err) {
		pr_warn("cannot resume sampling: %pe\n", ERR_PTR(err));
		file_enabled = false;
	}
}

/* Returns whether sampling is on. */
bool sp_session_get(struct stackprof_settings *settings)
{
	bool running;

	mutex_lock(&session_lock);
	running = sp_run.source;
	*settings = running ? sp_run.settings : file_request.settings;
	mutex_unlock(&session_lock);
	return running;
}

static int change_settings(const struct stackprof_start *request)
{
	int err = sp_settings_check(&request->settings);

	if (!err && file_enabled) {
		sp_run_stop();
		err = sp_run_start(request, &init_pid_ns);
		if (err)
			resume_file_run();
	}
	if (!err)
		file_request = *request;
	return err;
}

int sp_session_set(const struct sp_setting *setting, const char *text)
{
	struct stackprof_start request;
	int err;

	mutex_lock(&session_lock);
	request = file_request;
	err = owner ? -EBUSY : sp_setting_parse(setting, text, &request.settings);
	if (!err)
		err = change_settings(&request);
	mutex_unlock(&session_lock);
	return err == -ERANGE || err == -ENOENT ? -EINVAL : err;
}

int sp_session_enable(bool enable)
{
	int err = 0;

	mutex_lock(&session_lock);
	if (owner)
		err = -EBUSY;
	else if (!enable)
		sp_run_stop();
	else if (!file_enabled)
		err = sp_run_start(&file_request, &init_pid_ns);
	if (!err)
		file_enabled = enable;
	mutex_unlock(&session_lock);
	return err;
}

static int attach_locked(const void *tool, struct stackprof_attach *attach)
{
	int err;

	if (owner)
		return -EBUSY;
	if (file_enabled && !(attach->flags & STACKPROF_ATTACH_JOIN))
		return -EALREADY;

	sp_run_stop();
	err = sp_spills_open(attach->spill_bytes, attach->flags & STACKPROF_ATTACH_SPILL_ALL);
	if (err) {
		resume_file_run();
		return err;
	}
	sp_objects_attach();
	attach->settings = file_request.settings;
	WRITE_ONCE(owner, tool);
	return 0;
}

int sp_session_attach(const void *tool, struct stackprof_attach *attach)
{
	int err;

	mutex_lock(&session_lock);
	err = attach_locked(tool, attach);
	mutex_unlock(&session_lock);
	return err;
}

/* An owner stays one until its last reference to the descriptor is gone. */
bool sp_session_is_owner(const void *tool)
{
	return READ_ONCE(owner) == tool;
}

int sp_session_start(const void *tool, const struct stackprof_start *start)
{
	int err;

	if (!sp_session_is_owner(tool))
		return -ENOTCONN;

	mutex_lock(&session_lock);
	err = sp_run.source ? -EALREADY : sp_run_start(start, task_active_pid_ns(current));
	mutex_unlock(&session_lock);
	return err;
}

int sp_session_stop(const void *tool)
{
	if (!sp_session_is_owner(tool))
		return -ENOTCONN;

	mutex_lock(&session_lock);
	sp_run_stop();
	mutex_unlock(&session_lock);
	return 0;
}

int sp_session_detach(const void *tool)
{
	if (!sp_session_is_owner(tool))
		return -ENOTCONN;

	mutex_lock(&session_lock);
	sp_run_stop();
	sp_spills_close();
	sp_objects_detach();
	WRITE_ONCE(owner, NULL);
	resume_file_run();
	mutex_unlock(&session_lock);
	return 0;
}
