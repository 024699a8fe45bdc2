/* SPDX-License-Identifier: GPL-2.0 */
/* Users of this machine. */
#ifndef _STACKPROF_ACCOUNT_H
#define _STACKPROF_ACCOUNT_H

#include <sys/types.h>

#include "tools/base/cli.h"

/* @name, @home and @shell are NULL for a number that the user database does not have. */
struct account {
	bool given;
	uid_t uid;
	gid_t gid;
	const char *name;
	const char *home;
	const char *shell;
};

/* For &cli_option.parse: a user's name or number into a struct account. */
bool cli_account(const struct cli_option *option, const char *text, GError **error);

/* Takes on its ids, groups and variables for good. On failure, errno says why. */
bool account_assume(const struct account *account);

/* If we are root through sudo, sets @uid and @gid to those of the user who ran that. */
bool sudo_user(uid_t *uid, gid_t *gid);

#endif /* _STACKPROF_ACCOUNT_H */
