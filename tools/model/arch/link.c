// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "tools/model/arch/link.h"

u64 usual_kernel_link_address(const char *architecture)
{
	/* __START_KERNEL_map plus the default CONFIG_PHYSICAL_START. */
	return g_strcmp0(architecture, "x86_64") ? 0 : 0xffffffff81000000ULL;
}
