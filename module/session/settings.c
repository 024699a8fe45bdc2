// SPDX-License-Identifier: GPL-2.0
/* The settings: their limits, and their form as text. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "module/session/settings.h"
#include "module/source/source.h"

static const char *const kernel_unwinders[] = { "auto", "native", "chain", "scan" };
static const char *const user_unwinders[] = { "auto", "table", "chain", "scan" };

#define SETTING(member, ...) { #member, offsetof(struct sp_config, settings.member), __VA_ARGS__ }

const struct sp_setting sp_settings[] = {
	{ "event", offsetof(struct sp_config, event.name), STACKPROF_TRACE_EVENT_LEN },
	{ "period", offsetof(struct sp_config, event.period), sizeof(u64), 0, SP_MAX_PERIOD },
	{ "frequency", offsetof(struct sp_config, event.frequency), sizeof(u32), 1,
	  STACKPROF_MAX_FREQUENCY },
	SETTING(max_depth, sizeof(u32), 1, STACKPROF_MAX_DEPTH),
	SETTING(scan_depth, sizeof(u32), 1, STACKPROF_MAX_SCAN_DEPTH),
	SETTING(kernel_unwinder, sizeof(u32), 0, STACKPROF_NR_UNWINDERS - 1, kernel_unwinders),
	SETTING(user_unwinder, sizeof(u32), 0, STACKPROF_NR_UNWINDERS - 1, user_unwinders),
	SETTING(min_wait_us, sizeof(u32), 0, U32_MAX),
	SETTING(idle, sizeof(u32), 0, 1),
	{}
};

static bool is_event(const struct sp_setting *setting)
{
	return setting->size == STACKPROF_TRACE_EVENT_LEN;
}

static u64 number_of(const struct sp_setting *setting, const void *config)
{
	const void *member = config + setting->offset;

	return setting->size == sizeof(u64) ? *(const u64 *)member : *(const u32 *)member;
}

static bool is_allowed(const struct sp_setting *setting, u64 value)
{
	return value >= setting->min && value <= setting->max;
}

/* The settings come first in a configuration, so their offsets hold by themselves too. */
int sp_settings_check(const struct stackprof_settings *settings)
{
	const struct sp_setting *setting;

	if (memchr_inv(settings->reserved, 0, sizeof(settings->reserved)))
		return -EINVAL;
	for (setting = sp_settings; setting->name; setting++)
		if (setting->offset < sizeof(*settings) &&
		    !is_allowed(setting, number_of(setting, settings)))
			return -ERANGE;
	return 0;
}

static int parse_number(const struct sp_setting *setting, const char *text, u64 *value)
{
	if (!setting->words)
		return kstrtou64(text, 10, value);

	for (*value = 0; *value <= setting->max; ++*value)
		if (!strcmp(text, setting->words[*value]))
			return 0;
	return -EINVAL;
}

/* @text has been trimmed, and is in lower case. */
int sp_setting_parse(const struct sp_setting *setting, const char *text, struct sp_config *config)
{
	void *member = (void *)config + setting->offset;
	u64 value;

	if (is_event(setting))
		return strscpy_pad(member, text, setting->size) < 0 ? -EINVAL : 0;

	if (parse_number(setting, text, &value) || !is_allowed(setting, value))
		return -EINVAL;
	if (setting->size == sizeof(u64))
		*(u64 *)member = value;
	else
		*(u32 *)member = value;

	/* A period overrides the frequency, so it must give way to a new one. */
	if (member == &config->event.frequency)
		config->event.period = 0;
	return 0;
}

void sp_setting_show(const struct sp_setting *setting, const struct sp_config *config,
		     struct seq_file *out)
{
	if (is_event(setting))
		seq_printf(out, "%s\n", config->event.name);
	else if (setting->words)
		seq_printf(out, "%s\n", setting->words[number_of(setting, config)]);
	else
		seq_printf(out, "%llu\n", number_of(setting, config));
}
