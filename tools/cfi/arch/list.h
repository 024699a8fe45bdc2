/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_CFI_ARCH_LIST_H
#define _STACKPROF_CFI_ARCH_LIST_H

#include "tools/cfi/arch.h"

extern const struct cfi_arch cfi_x86_64, cfi_i386, cfi_arm64, cfi_s390x, cfi_sh;

#endif /* _STACKPROF_CFI_ARCH_LIST_H */
