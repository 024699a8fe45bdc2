/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_SETTINGS_H
#define _STACKPROF_SETTINGS_H

#include <linux/seq_file.h>

#include "uapi/stackprof.h"

/**
 * struct sp_setting - one member of &struct stackprof_settings, and its file
 * @name: of the file
 * @offset: of the member
 * @size: of the member; a number unless it is STACKPROF_EVENT_LEN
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

void sp_settings_default(struct stackprof_settings *settings);
int sp_settings_check(const struct stackprof_settings *settings);
int sp_setting_parse(const struct sp_setting *setting, const char *text,
		     struct stackprof_settings *settings);
void sp_setting_show(const struct sp_setting *setting, const struct stackprof_settings *settings,
		     struct seq_file *out);

#endif /* _STACKPROF_SETTINGS_H */
