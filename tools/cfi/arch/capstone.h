/* SPDX-License-Identifier: GPL-2.0 */
/* What the ports that decode with Capstone share. */
#ifndef _STACKPROF_CFI_ARCH_CAPSTONE_H
#define _STACKPROF_CFI_ARCH_CAPSTONE_H

#include <capstone/capstone.h>

#include "tools/cfi/insn.h"

void *capstone_open(cs_arch arch, cs_mode mode);
void capstone_close(void *state);
/* As if at address 0, and valid until the next call. NULL if Capstone does not know it. */
const cs_insn *capstone_decode(void *state, const u8 *code, size_t size);

#endif /* _STACKPROF_CFI_ARCH_CAPSTONE_H */
