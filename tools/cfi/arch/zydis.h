/* SPDX-License-Identifier: GPL-2.0 */
/* The decoders of x86. Zydis does not run everywhere, so only tools that run on x86 have them. */
#ifndef _STACKPROF_CFI_ARCH_ZYDIS_H
#define _STACKPROF_CFI_ARCH_ZYDIS_H

#include "tools/cfi/insn.h"

#ifdef HAVE_ZYDIS
#define CFI_ZYDIS_64	(&cfi_zydis_64)
#define CFI_ZYDIS_32	(&cfi_zydis_32)
#else
#define CFI_ZYDIS_64	NULL
#define CFI_ZYDIS_32	NULL
#endif

extern const struct cfi_decoder_ops cfi_zydis_64, cfi_zydis_32;

#endif /* _STACKPROF_CFI_ARCH_ZYDIS_H */
