/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_FRAMES_H
#define _STACKPROF_FRAMES_H

typedef void trampoline(void (*callee)(void), long zero);

/* Has CFI, and takes a sample at its start and after each of the 8 steps that follow. */
void stepwise(volatile unsigned int *armed);
/*
 * Without CFI. The first two take @zero from the sp, so that no rule can be inferred either; one
 * keeps a frame pointer, and the other clears it. The last has a large, aligned frame.
 */
trampoline chained, unchained, realigned;
/* These take a sample with @pointer in sp, fp or both, and exit. The last has no CFI. */
void bad_sp(void *pointer, volatile unsigned int *armed);
void bad_fp(void *pointer, volatile unsigned int *armed);
void bad_both(void *pointer, volatile unsigned int *armed);
/* Return addresses inside two of them. */
extern char in_bad_fp[], in_bad_both[];

#endif /* _STACKPROF_FRAMES_H */
