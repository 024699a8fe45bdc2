/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the /tmp/perf-PID.map of each process that runs code in anonymous memory. */
#ifndef _STACKPROF_JIT_H
#define _STACKPROF_JIT_H

#include "lib/base.h"

struct jit_maps;

struct jit_maps *jit_maps_new(void);
void jit_maps_free(struct jit_maps *maps);
/* The name at @address, valid until the next call, and the start of its function; or NULL. */
const char *jit_maps_find(struct jit_maps *maps, u32 pid, u64 address, u64 *start);
/* Whether an answer given before the last call may be different now. */
bool jit_maps_changed(struct jit_maps *maps);

#endif /* _STACKPROF_JIT_H */
