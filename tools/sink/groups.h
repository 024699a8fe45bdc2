/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Threads are grouped by keys: "comm", "pid", "tid", "cgroup", "unit", "container", "pod", "host",
 * or that of a tag. A list of keys ends with NULL.
 */
#ifndef _STACKPROF_GROUPS_H
#define _STACKPROF_GROUPS_H

#include "tools/model/tags.h"

/* The keys that a cgroup gives. */
extern const char *const cgroup_keys[];

/* For &cli_option.parse, with CLI_REPEATS: adds those of "a,b" to the char ** at @value. */
bool cli_group_keys(const struct cli_option *option, const char *text, GError **error);

/* What the cgroup of @thread gives for @key, or NULL. */
const char *cgroup_value(const struct thread *thread, const char *key);

/* For any key but the thread's own three: a tag if there is one, else what is known; or NULL. */
const char *group_value(const struct metadata *metadata, const struct thread *thread,
			const char *key);

/* New, printable strings: the group by one key, such as "[no pod]"; and by all of @keys. */
char *group_text(const struct metadata *metadata, const struct thread *thread, const char *key);
char *group_title(const struct metadata *metadata, const struct thread *thread, char *const *keys);

/* Fails if a key is neither built in nor that of a tag of one of @threads. */
bool groups_check_keys(const struct metadata *metadata, const GPtrArray *threads,
		       char *const *keys, GError **error);

#endif /* _STACKPROF_GROUPS_H */
