/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes the records in a recording's chunks. */
#ifndef _STACKPROF_RECORDS_H
#define _STACKPROF_RECORDS_H

#include "tools/base/arena.h"
#include "tools/input/input.h"

/* Most memory that the names and stacks of one recording may take. */
#define DEFINITIONS_MAX_MIB	4000

/**
 * struct decoder - what the records so far have defined
 * @input: gets the metadata, the losses and the samples
 * @deliver: pass samples on and ignore the other records; else the reverse
 * @described: the source records are over
 * @nr_events: how many there were
 * @chosen: the only event to deliver, or ALL_EVENTS
 * @ended: the end record was seen
 * @nr_samples: seen so far
 * @weight: of those
 * @sample: the last of them
 * @arena: holds the definitions
 * @interned: the strings, binaries, tags and threads, which may be defined more than once
 * @cgroups: by the address of the path
 * @strings: by number
 * @binaries: by number
 * @frames: by number
 * @stacks: by number
 * @threads: by number
 */
struct decoder {
	struct input *input;
	bool deliver;
	bool described;
	u32 nr_events;
	int chosen;
	bool ended;
	u64 nr_samples;
	u64 weight;
	struct named_sample sample;
	struct arena arena;
	GHashTable *interned;
	GHashTable *cgroups;
	GPtrArray *strings;
	GPtrArray *binaries;
	GPtrArray *frames;
	GPtrArray *stacks;
	GPtrArray *threads;
};

struct decoder *decoder_new(struct input *input);
void decoder_free(void *decoder);

/* Keeps the definitions, and starts to deliver samples from the first chunk on. */
void decoder_rewind(struct decoder *decoder);

/* Returns false, with no error, if the input's callback asked to stop. */
bool decoder_take_chunk(struct decoder *decoder, const u8 *records, size_t size, GError **error);

#endif /* _STACKPROF_RECORDS_H */
