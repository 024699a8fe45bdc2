// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>

#include "module/arch/lib/stopped_in.h"
#include "uapi/frame.h"

bool sp_kernel_was_stopped_in(const char *const *names, const u64 *frames, u32 nr_frames)
{
	char name[32];
	u32 i;

	for (i = 0; i < nr_frames; i++) {
		if (!(stackprof_frame_flags(frames[i]) & STACKPROF_FRAME_EXACT))
			continue;
		snprintf(name, sizeof(name), "%ps",
			 (void *)(unsigned long)stackprof_frame_address(frames[i]));
		/* The compiler gives its copies of a function a suffix. */
		strreplace(name, '.', '\0');
		if (match_string(names, -1, name) >= 0)
			return true;
	}
	return false;
}
