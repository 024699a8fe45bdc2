// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/security.h>

#include "module/base/access.h"

/* Kernel counters check nothing, so this asks what perf_event_open(2) would. */
int sp_access_check(void)
{
	if (!perfmon_capable())
		return -EACCES;
	return security_locked_down(LOCKDOWN_PERF);
}
