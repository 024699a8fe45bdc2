// SPDX-License-Identifier: GPL-2.0
/*
 * cgroup_path() takes a lock that guards against renames. A cgroup of version 2 cannot be renamed
 * or moved, holds its ancestors and its name until it is freed, and is freed after a grace period.
 * So RCU is enough here. It would not be for version 1.
 */
#include "module/channel/cgroup.h"

static const char *name_at(struct cgroup *cgroup, int level)
{
	return rcu_dereference_raw(cgroup->ancestors[level]->kn->name);
}

/* Returns how many levels fit in a path, and sets @length to that of theirs. */
static int measure(struct cgroup *cgroup, size_t *length)
{
	int depth;

	*length = 0;
	for (depth = 0; depth < cgroup->level; depth++) {
		const size_t longer = *length + 1 + strlen(name_at(cgroup, depth + 1));

		if (longer >= STACKPROF_CGROUP_PATH_MAX)
			break;
		*length = longer;
	}
	return depth;
}

void sp_cgroup_define(struct sp_writer *writer, struct cgroup *cgroup)
{
	const u64 id = cgroup_id(cgroup);
	struct stackprof_cgroup *sent;
	size_t length, size;
	int level, depth;
	char *at;

	depth = measure(cgroup, &length);
	size = ALIGN(sizeof(*sent) + length + 1, sizeof(u64));
	sent = sp_ring_reserve(&writer->ring, size, 0);
	if (!sent)
		return;

	sent->id = id;
	at = memset(sent->path, 0, size - sizeof(*sent));
	*at = '/';
	for (level = 1; level <= depth; level++) {
		const char *name = name_at(cgroup, level);

		for (*at++ = '/'; *name; name++)
			*at++ = *name;
	}
	sp_ring_add(&writer->ring, &sent->record, STACKPROF_RECORD_CGROUP, size);
	writer->cgroups[STACKPROF_CGROUP_SLOT(id)] = id;
}
