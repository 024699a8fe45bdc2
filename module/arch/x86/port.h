/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_PORT_H
#define _STACKPROF_PORT_H

#include <asm/unistd.h>
#include <asm/unwind.h>

#define SP_KERNEL_ABI		sp_abi_x86_64
#define SP_KERNEL_KEEPS_FRAMES	IS_ENABLED(CONFIG_FRAME_POINTER)
#define SP_COUNTERS_GIVE_REGS	true

#define sp_arch_vdso_image sp_arch_vdso_image
#define sp_arch_thread_pointer sp_arch_thread_pointer
#define sp_arch_user_regs_torn sp_arch_user_regs_torn
#define sp_arch_caller_regs sp_arch_caller_regs
#define sp_arch_walk_blocked sp_arch_walk_blocked
#define sp_arch_user_call sp_arch_user_call
#ifndef CONFIG_UNWINDER_ORC
#define sp_arch_leave_function sp_arch_leave_function
#endif

/**
 * struct sp_native - the in-tree unwinder
 * @state: its own
 * @first: the registers to start from, until the first step
 * @adrift: it has failed, so @state no longer follows the walk
 * @resumed: it went on from a guess
 */
struct sp_native {
	struct unwind_state state;
	struct pt_regs *first;
	bool adrift;
	bool resumed;
};

#endif /* _STACKPROF_PORT_H */
