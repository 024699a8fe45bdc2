/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tick that comes due in a hard interrupt's handler is taken once that has returned.
 * On an idle CPU it would then look like idleness, and be left out. So the handlers of
 * idle CPUs are watched, to tell the clock in which of them its time came.
 */
#ifndef _STACKPROF_IDLE_IRQ_H
#define _STACKPROF_IDLE_IRQ_H

#include "uapi/stackprof.h"

int sp_idle_irq_start(const struct stackprof_start *request);
void sp_idle_irq_stop(void);

/* With interrupts off: this CPU's next tick is @due, on CLOCK_BOOTTIME. */
void sp_idle_irq_watch(u64 due);
/* In that tick: the address of the handler that was running then, or 0. */
unsigned long sp_idle_irq_hit(void);

#endif /* _STACKPROF_IDLE_IRQ_H */
