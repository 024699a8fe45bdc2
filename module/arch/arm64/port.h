/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_PORT_H
#define _STACKPROF_PORT_H

#include "module/arch/lib/saved_trace.h"

#define SP_KERNEL_ABI		sp_abi_arm64
#define SP_KERNEL_KEEPS_FRAMES	true
#define SP_COUNTERS_GIVE_REGS	true

#define sp_arch_kernel_link sp_arch_kernel_link
#define sp_arch_cross_exception sp_arch_cross_exception
#define sp_arch_thread_pointer sp_arch_thread_pointer
#define sp_arch_user_regs_torn sp_arch_user_regs_torn
#define sp_arch_caller_regs sp_arch_caller_regs
#define sp_arch_walk_blocked sp_arch_walk_blocked
#define sp_arch_user_call sp_arch_user_call

/**
 * struct sp_native - the in-tree unwinder
 * @trace: its results
 * @adrift: it has failed, so @trace no longer follows the walk
 */
struct sp_native {
	struct sp_saved_trace trace;
	bool adrift;
};

/* What x29 points at. */
struct sp_frame_record {
	unsigned long fp;
	unsigned long ra;
};

/* False unless @address is a place for a record, on a stack that is in use. */
bool sp_read_frame_record(unsigned long address, struct sp_frame_record *record);

#endif /* _STACKPROF_PORT_H */
