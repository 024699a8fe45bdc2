// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mutex.h>

#include "module/session/builtin.h"
#include "module/session/session.h"
#include "module/source/source.h"

/* Guards all below. Nests outside the locks of the session. */
static DEFINE_MUTEX(builtin_lock);
static struct sp_config config = SP_DEFAULT_CONFIG;
static struct sp_session *session;
static bool enabled;

static void stop(void)
{
	if (session)
		sp_session_stop(session);
	enabled = false;
}

static int start(struct sp_config *with)
{
	const struct stackprof_start request = { .settings = with->settings };
	struct sp_session *new = sp_session_open(NULL);
	int err;

	if (IS_ERR(new))
		return PTR_ERR(new);
	err = sp_session_add_event(new, &with->event) ?: sp_session_start(new, &request);
	if (!err)
		swap(session, new);
	if (new)
		sp_session_close(new);
	enabled = !err;
	return err;
}

void sp_builtin_exit(void)
{
	if (session)
		sp_session_close(session);
}

void sp_builtin_get(struct stackprof_settings *settings, struct stackprof_event *event)
{
	mutex_lock(&builtin_lock);
	*settings = config.settings;
	*event = config.event;
	mutex_unlock(&builtin_lock);
}

void sp_builtin_show(const struct sp_setting *setting, struct seq_file *out)
{
	mutex_lock(&builtin_lock);
	sp_setting_show(setting, &config, out);
	mutex_unlock(&builtin_lock);
}

static int restart(struct sp_config *with)
{
	int err, again;

	stop();
	err = start(with);
	again = err ? start(&config) : 0;
	if (again)
		pr_warn("cannot resume sampling: %pe\n", ERR_PTR(again));
	return err;
}

int sp_builtin_set(const struct sp_setting *setting, const char *text)
{
	static struct sp_config changed;
	int err;

	mutex_lock(&builtin_lock);
	changed = config;
	err = sp_setting_parse(setting, text, &changed) ?:
	      PTR_ERR_OR_ZERO(sp_source_find(&changed.event, false));
	if (!err && enabled)
		err = restart(&changed);
	if (!err)
		config = changed;
	mutex_unlock(&builtin_lock);
	return err == -ERANGE || err == -ENOENT ? -EINVAL : err;
}

bool sp_builtin_is_enabled(void)
{
	bool is_enabled;

	mutex_lock(&builtin_lock);
	is_enabled = enabled;
	mutex_unlock(&builtin_lock);
	return is_enabled;
}

int sp_builtin_enable(bool enable)
{
	int err = 0;

	mutex_lock(&builtin_lock);
	if (!enable)
		stop();
	else if (!enabled)
		err = start(&config);
	mutex_unlock(&builtin_lock);
	return err;
}

void sp_builtin_count(struct stackprof_counts *counts)
{
	mutex_lock(&builtin_lock);
	if (session)
		sp_session_count(session, counts, 0);
	mutex_unlock(&builtin_lock);
}
