/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the records of a session's rings into samples, in the order of time. */
#ifndef _STACKPROF_READER_H
#define _STACKPROF_READER_H

#include "tools/model/catalog.h"
#include "tools/runtime/definitions.h"
#include "tools/session/rings.h"

/* Takes the place of a spill once that is finished: the user part after its first @kept frames. */
#define RECORD_RESUMED	0x10000

struct resumed_frames {
	struct stackprof_record record;
	u32 kept;
	u32 end;
	u64 frames[];
};

/**
 * struct read_sample - a sample, with what the reader remembers for it
 * @sample: all but its @taken_at, which the taker may set
 * @generation: of the kernel's code
 * @stack: for catalog_recall()
 * @thread: likewise
 */
struct read_sample {
	struct sample sample;
	u32 generation;
	struct memo *stack;
	struct memo thread;
};

typedef bool (*read_fn)(void *context, struct read_sample *read);

struct reader;

/* @definitions is the caller's, and gets the functions of language frames. */
struct reader *reader_new(const struct stackprof_attach *attach, u32 nr_events,
			  struct definitions *definitions, read_fn take, void *context);
void reader_free(struct reader *reader);

/* Passes on samples for as long as they are taken. Records that make no sense are skipped. */
bool reader_read(struct reader *reader, const struct chunk *chunks, size_t nr_chunks);

#endif /* _STACKPROF_READER_H */
