/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_SETTINGS_H
#define _STACKPROF_SETTINGS_H

#include <linux/seq_file.h>

#include "uapi/stackprof.h"

/* What the one-value files in /proc/stackprof hold. */
struct sp_config {
	struct stackprof_settings settings;
	struct stackprof_event event;
};

#define SP_DEFAULT_CONFIG {							\
	.settings = { .max_depth = 4096, .scan_depth = 20, .min_wait_us = 50 },	\
	.event = { .name = "cpu-clock", .frequency = 999 },			\
}

/**
 * struct sp_setting - one member of &struct sp_config, and its file
 * @name: of the file
 * @offset: of the member
 * @size: of the member; a number unless it is STACKPROF_TRACE_EVENT_LEN
 * @min: least value
 * @max: greatest value
 * @words: if set, a word for each value
 */
struct sp_setting {
	const char *name;
	u8 offset;
	u8 size;
	u64 min;
	u64 max;
	const char *const *words;
};

/* Ends with an entry that has no name. */
extern const struct sp_setting sp_settings[];

int sp_settings_check(const struct stackprof_settings *settings);
int sp_setting_parse(const struct sp_setting *setting, const char *text, struct sp_config *config);
void sp_setting_show(const struct sp_setting *setting, const struct sp_config *config,
		     struct seq_file *out);

#endif /* _STACKPROF_SETTINGS_H */
