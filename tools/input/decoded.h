/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libtracecmd and libtraceevent trust their input, and crash or spin on a damaged
 * file. So a child process runs them, and leaves a temporary file of decoded
 * records, which can also be read twice.
 */
#ifndef _STACKPROF_DECODED_H
#define _STACKPROF_DECODED_H

#include <stdio.h>

#include "tools/input/events.h"
#include "tools/input/input.h"

enum decoded_type {
	DECODED_SAMPLE,		/* struct decoded_sample */
	DECODED_OBJECT,		/* struct stackprof_object, up to the end of its path */
	DECODED_BUILD_ID,	/* text: that of the object in the record before */
	DECODED_MODULE,		/* struct decoded_module */
	DECODED_RUN,		/* struct trace_run */
	DECODED_STATS,		/* struct stackprof_counts */
	DECODED_NOTE,		/* text: a key of the metadata, a space, and its value */
	DECODED_WARNING,	/* text */
	DECODED_ERROR,		/* text */
};

/* @buffer tells the rings of one CPU apart. The frames are the kernel's, then the user's. */
struct decoded_sample {
	struct sample sample;
	u32 seq;
	u32 buffer;
	u64 frames[];
};

struct decoded_module {
	u64 start;
	u64 size;
	char name[64];
};

/**
 * struct decoded_writer - the child's side
 * @records: written by the functions below
 * @kallsyms: for the kernel's symbols, laid out as /proc/kallsyms
 * @buffer: set it to the number of the ring buffer whose events are being decoded
 */
struct decoded_writer {
	FILE *records;
	FILE *kallsyms;
	u32 buffer;
};

void decoded_put(struct decoded_writer *writer, enum decoded_type type, const void *data,
		 size_t size);
void decoded_printf(struct decoded_writer *writer, enum decoded_type type, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* A decoder whose events go to @writer. Each ring buffer needs its own. */
struct event_decoder *decoded_begin_decoder(struct decoded_writer *writer, struct tep_handle *tep,
					    GError **error);

/* Frees @decoder, and warns of the events that it could not use. */
void decoded_end_decoder(struct decoded_writer *writer, struct event_decoder *decoder);

/* Runs in the child, on the file @fd. */
typedef bool (*extract_fn)(int fd, struct decoded_writer *writer, GError **error);

/**
 * struct decoded_trace - the parent's side
 * @records: see decoded_next()
 * @kallsyms: a descriptor, or -1
 * @complete: the child came to the end of the file
 */
struct decoded_trace {
	GMappedFile *records;
	int kallsyms;
	bool complete;
};

/* Start from all zeros. @data is as large as its type says, and text has its NUL. */
struct decoded_record {
	enum decoded_type type;
	const void *data;
	size_t size;
	size_t next;
};

/* Call decoded_clear() also when this has failed. */
bool decoded_make(struct decoded_trace *trace, const struct input *input, extract_fn extract,
		  GError **error);
bool decoded_next(const struct decoded_trace *trace, struct decoded_record *record);
void decoded_clear(struct decoded_trace *trace);

/* The &input_kind.read of a file that @extract understands. */
bool decoded_replay(struct input *input, extract_fn extract, GError **error);

#endif /* _STACKPROF_DECODED_H */
