/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_PC_ONLY_H
#define _STACKPROF_PC_ONLY_H

#include "module/walker/walk.h"

/* An ABI of which nothing is known: no step can be taken in it. */
extern const struct sp_abi sp_abi_none;

/* What sp_arch_user_regs() does for a task whose stack cannot be walked. */
u8 sp_user_pc_only(struct sp_walk *walk, unsigned long pc);

#endif /* _STACKPROF_PC_ONLY_H */
