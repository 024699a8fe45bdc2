/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libtracecmd and libtraceevent trust their input, and crash or spin on a damaged
 * file. So a child process runs them, and leaves a digest: a temporary file of
 * decoded records, which can also be read twice.
 */
#ifndef _STACKPROF_DECODED_H
#define _STACKPROF_DECODED_H

#include <stdio.h>

#include "tools/input/events.h"
#include "tools/input/input.h"

enum digest_type {
	DIGEST_SAMPLE,		/* struct digest_sample */
	DIGEST_OBJECT,		/* struct stackprof_object, up to the end of its path */
	DIGEST_BUILD_ID,	/* text: that of the object in the record before */
	DIGEST_MODULE,		/* struct digest_module */
	DIGEST_RUN,		/* struct digest_run */
	DIGEST_STATS,		/* struct stackprof_stats */
	DIGEST_NOTE,		/* text: a key of the metadata, a space, and its value */
	DIGEST_WARNING,		/* text */
	DIGEST_ERROR,		/* text */
};

/* @buffer tells the rings of one CPU apart. The frames are the kernel's, then the user's. */
struct digest_sample {
	struct sample sample;
	u32 seq;
	u32 buffer;
	u64 frames[];
};

struct digest_module {
	u64 start;
	u64 size;
	char name[64];
};

struct digest_run {
	u32 version;
	struct stackprof_settings settings;
};

/**
 * struct digest_writer - the child's side
 * @records: written by the functions below
 * @kallsyms: for the kernel's symbols, laid out as /proc/kallsyms
 * @buffer: set it to the number of the ring buffer whose events are being decoded
 */
struct digest_writer {
	FILE *records;
	FILE *kallsyms;
	u32 buffer;
};

void digest_put(struct digest_writer *writer, enum digest_type type, const void *data, size_t size);
void digest_printf(struct digest_writer *writer, enum digest_type type, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* A decoder whose events go to @writer. Each ring buffer needs its own. */
struct event_decoder *digest_decoder(struct digest_writer *writer, struct tep_handle *tep,
				     GError **error);

/* Frees @decoder, and warns of the events that it could not use. */
void digest_end_decoder(struct digest_writer *writer, struct event_decoder *decoder);

/* Runs in the child, on the file @fd. */
typedef bool (*extract_fn)(int fd, struct digest_writer *writer, GError **error);

/**
 * struct digest - the parent's side
 * @records: see digest_next()
 * @kallsyms: a descriptor, or -1
 * @complete: the child came to the end of the file
 */
struct digest {
	GMappedFile *records;
	int kallsyms;
	bool complete;
};

/* Start from all zeros. @data is as large as its type says, and text has its NUL. */
struct digest_record {
	enum digest_type type;
	const void *data;
	size_t size;
	size_t next;
};

/* Call digest_clear() also when this has failed. */
bool digest_make(struct digest *digest, const struct input *input, extract_fn extract,
		 GError **error);
bool digest_next(const struct digest *digest, struct digest_record *record);
void digest_clear(struct digest *digest);

/* The &input_kind.read of a file that @extract understands. */
bool digest_replay(struct input *input, extract_fn extract, GError **error);

#endif /* _STACKPROF_DECODED_H */
