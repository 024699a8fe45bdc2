/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_PORT_H
#define _STACKPROF_PORT_H

#include <asm/unwind.h>

#define SP_KERNEL_ABI		sp_abi_s390x
#define SP_KERNEL_KEEPS_FRAMES	true
/* The sampling facility delivers batches, with registers that are made up. */
#define SP_COUNTERS_GIVE_REGS	false

#define sp_arch_kernel_link sp_arch_kernel_link
#define sp_arch_cross_exception sp_arch_cross_exception
#define sp_arch_thread_pointer sp_arch_thread_pointer
#define sp_arch_user_regs_torn sp_arch_user_regs_torn
#define sp_arch_caller_regs sp_arch_caller_regs
#define sp_arch_leave_function sp_arch_leave_function
#define sp_arch_walk_blocked sp_arch_walk_blocked
#define sp_arch_user_call sp_arch_user_call

/**
 * struct sp_native - the in-tree unwinder
 * @state: its own
 * @first: the registers to start from, until the first step
 * @adrift: it has failed, so @state no longer follows the walk
 */
struct sp_native {
	struct unwind_state state;
	struct pt_regs *first;
	bool adrift;
};

#endif /* _STACKPROF_PORT_H */
