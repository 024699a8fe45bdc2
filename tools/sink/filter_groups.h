/* SPDX-License-Identifier: GPL-2.0 */
/* Selects threads by their cgroups and tags. */
#ifndef _STACKPROF_FILTER_GROUPS_H
#define _STACKPROF_FILTER_GROUPS_H

#include "tools/sink/groups.h"

enum { BY_CGROUP, BY_UNIT, BY_CONTAINER, BY_POD, NR_CGROUP_FILTERS };

/**
 * struct group_filter - start from all zeros
 * @globs: each is NULL, or has strings as they were typed, of which one must match
 * @tags: globs by key, of which all must match
 */
struct group_filter {
	GPtrArray *globs[NR_CGROUP_FILTERS];
	GTree *tags;
};

bool group_filter_needs_cgroups(const struct group_filter *filter);
bool group_filter_keeps(const struct group_filter *filter, const struct metadata *metadata,
			const struct thread *thread);

/* For a copy of the struct, which shares all that it points to. */
void group_filter_share(const struct group_filter *filter);
void group_filter_clear(struct group_filter *filter);

#endif /* _STACKPROF_FILTER_GROUPS_H */
