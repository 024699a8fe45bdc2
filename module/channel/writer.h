/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes samples to one CPU's ring, and sends a stack or a context only if the tool does
 * not have it. Stacks are compared frame by frame, so no two can be taken for each other.
 * This is freestanding, for the fuzzer. One writer must not interrupt itself.
 */
#ifndef _STACKPROF_WRITER_H
#define _STACKPROF_WRITER_H

#include "module/base/sample.h"
#include "module/channel/ring.h"

#define SP_INDEX_BITS	13
/* The index holds cells in 16 bits, and a stack of the greatest depth must fit. */
#define SP_MAX_CELLS	32768
#define SP_MIN_CELLS	8192

/**
 * struct sp_writer - see above
 * @ring: the CPU's
 * @context: the last that was sent
 * @nr_cells: size of the dictionary
 * @next_cell: the first that is free. When they run out, the dictionary starts anew
 * @cgroups: by slot, the ids of those that the tool has
 * @index: by hash, one more than the cell of the last stack that had it; or 0
 * @cells: the dictionary, which holds each stack as it was sent
 */
struct sp_writer {
	struct sp_ring ring;
	struct stackprof_context context;
	u32 nr_cells;
	u32 next_cell;
	u64 cgroups[STACKPROF_CGROUP_SLOTS];
	u16 index[1 << SP_INDEX_BITS];
	u64 cells[][STACKPROF_CELL_BYTES / sizeof(u64)];
};

/* Zero all before @cells, and set @ring and @nr_cells. False if the ring is too full. */
bool sp_write_sample(struct sp_writer *writer, const struct sp_sample *sample);

/* For the samples that follow; see &struct stackprof_context. No thread has this id. */
static inline void sp_writer_set_elsewhere(struct sp_writer *writer, u32 elsewhere)
{
	writer->context.elsewhere = elsewhere;
	writer->context.tid = ~0U;
}

#endif /* _STACKPROF_WRITER_H */
