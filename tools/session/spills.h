/* SPDX-License-Identifier: GPL-2.0 */
/* Finishes the walks that the module spilled. Stack bytes get no further than this. */
#ifndef _STACKPROF_SPILLS_H
#define _STACKPROF_SPILLS_H

#include "tools/session/files.h"
#include "tools/session/rings.h"

struct unwinder;

struct unwinder *unwinder_new(struct files *files, const struct stackprof_settings *settings);
void unwinder_free(struct unwinder *unwinder);

/* Keeps the mappings in @chunk for the spills that have their tickets. */
void unwinder_take_maps(struct unwinder *unwinder, const struct chunk *chunk);

/* Gives @chunk new data, with a &struct resumed_frames in the place of each spill. */
void unwinder_finish(struct unwinder *unwinder, struct chunk *chunk);

#endif /* _STACKPROF_SPILLS_H */
