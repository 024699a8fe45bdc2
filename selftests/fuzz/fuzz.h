/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_FUZZ_H
#define _STACKPROF_FUZZ_H

#include "tools/base/base.h"

/* Each target has one. It aborts if anything is wrong, and returns 0. */
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#endif /* _STACKPROF_FUZZ_H */
