// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/session/diagnose.h"
#include "tools/session/session.h"

/* Each CPU's share of the total, within the module's limits. */
#define SPILL_BYTES_PER_CPU	(8U << 20)
#define SPILL_BYTES_IN_ALL	(128U << 20)

static u32 spill_bytes(void)
{
	u32 bytes = SPILL_BYTES_PER_CPU;

	while (bytes > STACKPROF_SPILL_BYTES_MIN && (u64)bytes * get_nprocs() > SPILL_BYTES_IN_ALL)
		bytes /= 2;
	return bytes;
}

int session_attach(u32 flags, bool spill, struct stackprof_settings *settings, GError **error)
{
	struct stackprof_attach attach = { flags, spill ? spill_bytes() : 0 };
	int control = module_open_control(error);

	if (control < 0)
		return -1;
	if (!ioctl(control, STACKPROF_IOC_ATTACH, &attach)) {
		*settings = attach.settings;
		return control;
	}

	if (errno == EBUSY)
		fail(error, "busy: another stackprof tool owns the session; %s",
		     "'fuser -v /proc/stackprof/control' shows which");
	else if (errno == EALREADY)
		fail(error, "busy: another session is sampling; %s",
		     "'echo 0 > /proc/stackprof/enable' ends it");
	else
		fail_errno(error, "cannot attach to the module");
	close(control);
	return -1;
}
