/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_BPF_H
#define _STACKPROF_BPF_H

#include "lib/symbols/symtab.h"

/* A new table of where this machine's BPF functions start and end; empty without privilege. */
struct symtab *bpf_function_ranges(void);

#endif /* _STACKPROF_BPF_H */
