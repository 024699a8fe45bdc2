/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_FRAMES_H
#define _STACKPROF_FRAMES_H

typedef void trampoline(void (*callee)(void));

/* Has CFI, and can be interrupted at each step of its prologue and epilogue. */
void stepwise(void);
/* Without CFI: one keeps a frame pointer, and the other clears it. */
trampoline chained, unchained;
/* These stay for ever, with @pointer in sp, fp or both. The last has no CFI. */
void bad_sp(void *pointer);
void bad_fp(void *pointer);
void bad_both(void *pointer);
/* Return addresses inside two of them. */
extern char in_bad_fp[], in_bad_both[];

#endif /* _STACKPROF_FRAMES_H */
