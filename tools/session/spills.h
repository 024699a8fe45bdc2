/* SPDX-License-Identifier: GPL-2.0 */
/* Finishes the walks that the module spilled. Stack bytes get no further than this. */
#ifndef _STACKPROF_SPILLS_H
#define _STACKPROF_SPILLS_H

#include "tools/session/files.h"

/* The rest of the user part of the sample @seq of @cpu, after its first @kept frames. */
struct resumed_frames {
	u32 cpu;
	u32 seq;
	u32 kept;
	u32 nr_frames;
	u8 end;
	u64 frames[];
};

/* All that can be read from the control file now, as a list of GBytes with whole records. */
GSList *records_read(int control, size_t *bytes);

/* The record at @offset, which is then moved past it; NULL at the end. */
const struct stackprof_record *records_next(GBytes *records, size_t *offset);

struct unwinder;

struct unwinder *unwinder_new(struct files *files, const struct stackprof_settings *settings);
void unwinder_free(struct unwinder *unwinder);

/* Takes the module's records in their order. For a spill it returns its frames, in new memory. */
struct resumed_frames *unwinder_take(struct unwinder *unwinder,
				     const struct stackprof_record *record);

/* The mappings that go with a spill, which are valid until the next record is taken. */
const struct stackprof_map *unwinder_maps(struct unwinder *unwinder,
					  const struct stackprof_spill *spill, u32 *nr_maps);

static inline const u8 *spill_stack(const struct stackprof_spill *spill)
{
	return (const u8 *)((const struct stackprof_map *)(spill + 1) + spill->nr_maps);
}

#endif /* _STACKPROF_SPILLS_H */
