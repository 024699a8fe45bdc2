/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the perf map and the jitdump file of each process that runs code in anonymous memory. */
#ifndef _STACKPROF_JIT_H
#define _STACKPROF_JIT_H

#include "tools/symbols/match.h"

struct jit_maps;

struct jit_maps *jit_maps_new(void);
void jit_maps_free(struct jit_maps *maps);
/* Completes @match, whose start is the address to look up. The name lasts until the next call. */
void jit_maps_find(struct jit_maps *maps, u32 pid, struct match *match);
/* Looks at every map again. Returns whether an earlier answer may be different now. */
bool jit_maps_changed(struct jit_maps *maps);

#endif /* _STACKPROF_JIT_H */
