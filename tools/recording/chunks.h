/* SPDX-License-Identifier: GPL-2.0 */
/* The outer layer of a recording: a header, then one zstd stream in checksummed chunks. */
#ifndef _STACKPROF_CHUNKS_H
#define _STACKPROF_CHUNKS_H

#include <glib.h>
#include <zstd.h>

#include "tools/recording/layout.h"

/* Whether a file that starts with these @size bytes is a recording. */
bool recording_matches(const void *head, size_t size);

/* The same for a file, given as to openat(). One that we may not read counts as a recording. */
bool is_recording_at(int folder, const char *name, int flags);

struct chunk_writer {
	int fd;
	char *path;
	ZSTD_CCtx *zstd;
	u8 *stored;
	u32 checksum;
	GError *failure;
};

/* After one failure, every later write fails in the same way. */
void chunk_writer_start(struct chunk_writer *writer, int fd, const char *path, u32 version);
void chunk_write(struct chunk_writer *writer, const u8 *records, size_t size);
void chunk_writer_clear(struct chunk_writer *writer);

/* @records holds the @size bytes of the last chunk read, which ended at @offset. */
struct chunk_reader {
	int fd;
	ZSTD_DCtx *zstd;
	u8 *stored;
	u8 *records;
	u32 size;
	u32 checksum;
	u64 offset;
};

enum chunk_result {
	CHUNK_READ,
	CHUNK_MISSING,	/* the file ends before the chunk does */
	CHUNK_DAMAGED,
	CHUNK_IO_ERROR,	/* see errno */
};

/* Clear the reader also when this fails. */
bool chunk_reader_start(struct chunk_reader *reader, int fd, const char *path, GError **error);
enum chunk_result chunk_read(struct chunk_reader *reader);
void chunk_reader_clear(struct chunk_reader *reader);

#endif /* _STACKPROF_CHUNKS_H */
