// SPDX-License-Identifier: GPL-2.0
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/base/account.h"

/* All ones means "leave it as it is" to the system calls. */
#define MAX_ID	(G_MAXUINT32 - 1)

bool cli_account(const struct cli_option *option, const char *text, GError **error)
{
	g_autofree char *name = g_strstrip(g_strdup(text));
	const struct passwd *entry = getpwnam(name);
	struct account *account = option->value;
	u64 number = 0;

	if (!entry && !parse_number(name, 0, MAX_ID, &number, NULL))
		return fail(error, "there is no user '%s'", text);
	entry = entry ?: getpwuid(number);
	*account = (struct account){ true, number, number };
	if (entry)
		*account = (struct account){ true, entry->pw_uid, entry->pw_gid,
					     g_intern_string(entry->pw_name),
					     g_intern_string(entry->pw_dir),
					     g_intern_string(entry->pw_shell) };
	return true;
}

static bool set_variable(const char *name, const char *value)
{
	return !(value ? setenv(name, value, true) : unsetenv(name));
}

bool account_assume(const struct account *account)
{
	return !(account->name ? initgroups(account->name, account->gid) : setgroups(0, NULL)) &&
	       !setgid(account->gid) && !setuid(account->uid) &&
	       set_variable("HOME", account->home ?: "/") &&
	       set_variable("SHELL", account->shell) &&
	       set_variable("USER", account->name) && set_variable("LOGNAME", account->name);
}

bool sudo_user(uid_t *uid, gid_t *gid)
{
	u64 user, group = (gid_t)-1;

	if (geteuid() || !parse_number(g_getenv("SUDO_UID") ?: "", 0, MAX_ID, &user, NULL))
		return false;
	parse_number(g_getenv("SUDO_GID") ?: "", 0, MAX_ID, &group, NULL);
	*uid = user;
	*gid = group;
	return true;
}
