// SPDX-License-Identifier: GPL-2.0
/*
 * A container runtime names a cgroup in one of two ways. With the systemd driver it is a unit,
 * and with the cgroupfs driver a plain folder:
 *
 *   /system.slice/docker-ID.scope
 *   /docker/ID
 *   /kubepods.slice/kubepods-burstable.slice/kubepods-burstable-podUID.slice/crio-ID.scope
 *   /kubepods/burstable/podUID/ID
 *   /system.slice/containerd.service/kubepods-burstable-podUID.slice:cri-containerd:ID
 */
#include <glib.h>

#include "tools/model/cgroup.h"

#define HEX_DIGITS		"0123456789abcdef"
#define CONTAINER_ID_DIGITS	64
#define UUID_LENGTH		36
/* A static pod's uid is a hash of its manifest. */
#define POD_HASH_DIGITS		32

static bool is_unit(const char *name)
{
	static const char *const suffixes[] = {
		".service", ".scope", ".socket", ".mount", ".swap"
	};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (g_str_has_suffix(name, suffixes[i]) && strcmp(name, suffixes[i]) != 0)
			return true;
	return false;
}

/* conmon watches a container from outside, in a cgroup that has the container's id. */
static const char *find_container(struct arena *arena, const char *name)
{
	const size_t end = strlen(name) - (g_str_has_suffix(name, ".scope") ? strlen(".scope") : 0);
	const char *id = name + end - MIN(end, CONTAINER_ID_DIGITS);

	if (strspn(id, HEX_DIGITS) != CONTAINER_ID_DIGITS || (id > name && !strchr("-:", id[-1])) ||
	    strstr(name, "conmon-"))
		return NULL;
	return arena_string(arena, id, CONTAINER_ID_DIGITS);
}

/* In the name of a slice a dash means nesting, so there the uid has underscores. */
static const char *find_pod(struct arena *arena, const char *name)
{
	const char *marker = g_str_has_prefix(name, "pod") ? name : strstr(name, "-pod");
	const char *uid = marker ? strchr(marker, 'd') + 1 : "";
	const size_t length = strspn(uid, HEX_DIGITS "-_");

	if ((length != UUID_LENGTH && length != POD_HASH_DIGITS) ||
	    (uid[length] && !g_str_has_prefix(uid + length, ".slice")))
		return NULL;
	return g_strdelimit(arena_string(arena, uid, length), "_", '-');
}

/*
 * The innermost of each counts, so a user's service is not taken for user@.service. But the
 * units inside a container are not this machine's.
 */
struct cgroup *cgroup_new(struct arena *arena, const char *path)
{
	struct cgroup *cgroup = arena_alloc(arena, sizeof(*cgroup));
	g_auto(GStrv) names = g_strsplit(path, "/", -1);

	cgroup->path = arena_string(arena, path, strlen(path));
	for (char **each = names; *each; each++) {
		/* systemd puts an underscore before a name that could be a controller's file. */
		const char *name = *each + (**each == '_');

		if (!cgroup->container && is_unit(name))
			cgroup->unit = arena_string(arena, name, strlen(name));
		cgroup->container = find_container(arena, name) ?: cgroup->container;
		cgroup->pod = find_pod(arena, name) ?: cgroup->pod;
	}
	return cgroup;
}
