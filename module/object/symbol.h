/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names kernel addresses for the tools, which thus need not read all of /proc/kallsyms.
 *
 * A tool asks some time after the sample, when a module may have gone and another taken its
 * place. So each such change starts a generation, and is remembered with the names that went.
 */
#ifndef _STACKPROF_SYMBOL_H
#define _STACKPROF_SYMBOL_H

#include <linux/compiler.h>

#include "uapi/stackprof.h"

extern u32 sp_generation;

/* Any context. */
static inline u32 sp_symbols_generation(void)
{
	return READ_ONCE(sp_generation);
}

/* The rest may sleep. Changes are followed from the first get to the last put. */
void sp_symbols_get(void);
void sp_symbols_put(void);

/* Fills in the results, which are zero on entry. */
void sp_symbol_find(struct stackprof_symbol *symbol);

#endif /* _STACKPROF_SYMBOL_H */
