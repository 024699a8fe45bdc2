// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/push/privilege.h"

/* What the kernel calls a user whom it cannot name. */
#define OVERFLOW_ID	65534

static bool become_nobody(void)
{
	const struct passwd *nobody = getpwnam("nobody");
	const uid_t uid = nobody ? nobody->pw_uid : OVERFLOW_ID;
	const gid_t gid = nobody ? nobody->pw_gid : OVERFLOW_ID;

	return !setgroups(0, NULL) && !setresgid(gid, gid, gid) && !setresuid(uid, uid, uid);
}

bool privilege_drop(GError **error)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	/* A container may have no other user, or may not let us change. */
	if ((!geteuid() || !getuid()) && !become_nobody())
		notice("warning: cannot become the user nobody: %s; %s", g_strerror(errno),
		       "sending as root, without capabilities");
	if (syscall(SYS_capset, &header, none) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0))
		return fail_errno(error, "cannot give up privilege");
	return true;
}
