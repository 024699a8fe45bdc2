/* SPDX-License-Identifier: GPL-2.0 */
/* Other unwinders, set to work on captured x86-64 stacks of a process that is still there. */
#ifndef _STACKPROF_BENCH_PEERS_H
#define _STACKPROF_BENCH_PEERS_H

#include "selftests/oracle/tracee.h"

void peers_start(pid_t pid);

/* Both give plain addresses for frames. */
void walk_by_libdw(struct tracee *capture, struct stack *stack);
void walk_by_libunwind(struct tracee *capture, struct stack *stack);

#endif /* _STACKPROF_BENCH_PEERS_H */
