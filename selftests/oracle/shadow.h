/* SPDX-License-Identifier: GPL-2.0 */
/* The true callers of a thread, known from watching each instruction that it runs. */
#ifndef _STACKPROF_ORACLE_SHADOW_H
#define _STACKPROF_ORACLE_SHADOW_H

#include "selftests/oracle/tracee.h"

struct shadow_entry {
	u64 frame;
	u64 sp;			/* when control is back at the frame */
	bool interrupted;	/* by a signal */
};

struct shadow {
	GArray *entries;	/* root first */
	GPtrArray *parked;	/* the entries of other fibers */
	u64 settled_sp;		/* after the last call, return or jump */
	GHashTable *depths;	/* at each place that was returned to, as setjmp() may be again */
};

void shadow_init(struct shadow *shadow);
void shadow_release(struct shadow *shadow);

/* Start from a stack that is taken on trust. */
void shadow_adopt(struct shadow *shadow, const struct stack *stack);

/*
 * @tracee has run an instruction of this kind. Returns
 * whether it went somewhere else than calls and returns lead, as longjmp() does.
 */
bool shadow_follow(struct shadow *shadow, struct tracee *tracee, enum insn_kind kind);

/* @tracee is at the start of a handler, which interrupted @frame. */
void shadow_enter_handler(struct shadow *shadow, struct tracee *tracee, u64 frame, u64 old_sp);

/* The caller at @depth, counting from 1; 0 past the root. */
u64 shadow_caller(const struct shadow *shadow, u32 depth);

#endif /* _STACKPROF_ORACLE_SHADOW_H */
