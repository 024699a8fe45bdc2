/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_LINK_H
#define _STACKPROF_LINK_H

#include "tools/base/base.h"

/* Where kernels for this "uname -m" nearly always have _stext linked; 0 if that varies. */
u64 usual_kernel_link_address(const char *architecture);

#endif /* _STACKPROF_LINK_H */
