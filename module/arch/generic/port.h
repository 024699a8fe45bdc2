/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_PORT_H
#define _STACKPROF_PORT_H

#include "module/arch/lib/pc_only.h"
#include "module/arch/lib/saved_trace.h"

#define SP_KERNEL_ABI		sp_abi_none
#define SP_KERNEL_KEEPS_FRAMES	false
#define SP_COUNTERS_GIVE_REGS	true

struct sp_native {
	struct sp_saved_trace trace;
};

#endif /* _STACKPROF_PORT_H */
