/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_PORT_H
#define _STACKPROF_PORT_H

#define SP_KERNEL_ABI		sp_abi_sh
#define SP_KERNEL_KEEPS_FRAMES	false
/* The counters have no interrupt. */
#define SP_COUNTERS_GIVE_REGS	false

#define sp_arch_caller_regs sp_arch_caller_regs
#define sp_arch_copy_nofault sp_arch_copy_nofault
#define sp_arch_init sp_arch_init
#define sp_arch_kernel_link sp_arch_kernel_link
#define sp_arch_sync_alias sp_arch_sync_alias
#define sp_arch_user_regs_torn sp_arch_user_regs_torn

struct sp_native {
};

#endif /* _STACKPROF_PORT_H */
