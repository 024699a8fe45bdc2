/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The "trigger" event never fires by itself. The selftests' modules fire it at
 * points that they choose, and it exists only while one of them offers it.
 * This is no stable interface.
 */
#ifndef _STACKPROF_TRIGGER_H
#define _STACKPROF_TRIGGER_H

#include <linux/types.h>

struct pt_regs;

void sp_trigger_offer(bool offer);

/*
 * Each takes one sample of weight 1, in every session that has the event. The first
 * does it as a clock does, from a hard interrupt. The second does it as a counter
 * does, from any context with preemption off. Neither may interrupt the other.
 */
void sp_trigger_tick(struct pt_regs *regs);
void sp_trigger_event(struct pt_regs *regs);

#endif /* _STACKPROF_TRIGGER_H */
