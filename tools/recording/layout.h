/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of a recording, which Documentation/recording-format.rst specifies. */
#ifndef _STACKPROF_LAYOUT_H
#define _STACKPROF_LAYOUT_H

#include <libdeflate.h>

#include "tools/base/base.h"

#define RECORDING_MAGIC		"\211SPROF\r\n"
#define RECORDING_MAGIC_SIZE	8
/* The newest. A recording gets the lowest version that can hold it. */
#define RECORDING_VERSION	3

#define CHUNK_MAX		(1U << 20)
#define CHUNK_STORED_MAX	(CHUNK_MAX + (1U << 16))
#define WINDOW_LOG_MAX		23
#define STRING_MAX		65535
#define INLINED_MAX		255
#define THREAD_TAGS_MAX		255

struct file_header {
	char magic[RECORDING_MAGIC_SIZE];
	__le32 version;
	__le32 checksum;
};

struct chunk_header {
	__le32 stored_size;
	__le32 size;
	__le32 checksum;
};

enum record_type {
	RECORD_SOURCE = 1,
	RECORD_NOTE,
	RECORD_STRING,
	RECORD_BINARY,
	RECORD_FRAME,
	RECORD_RENAME,
	RECORD_STACK,
	RECORD_THREAD,
	RECORD_SAMPLE,
	RECORD_LOSSES,
	RECORD_END,
	RECORD_LABEL,
	NR_RECORD_TYPES
};

static inline u32 file_checksum(const struct file_header *header)
{
	return libdeflate_crc32(0, header, offsetof(struct file_header, checksum));
}

/* It carries on from the checksum before it, so chunks cannot be dropped or swapped. */
static inline u32 chunk_checksum(u32 previous, const struct chunk_header *header,
				 const u8 *stored, u32 size)
{
	previous = libdeflate_crc32(previous, header, offsetof(struct chunk_header, checksum));
	return libdeflate_crc32(previous, stored, size);
}

/* Seven bits a byte, lowest first, as in DWARF and protocol buffers. */
#define VARINT_MAX	10

static inline u8 *put_varint(u8 *at, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	return at;
}

/* Differences near zero, of either sign, become small numbers. */
static inline u64 zigzag(u64 difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline u64 unzigzag(u64 value)
{
	return value >> 1 ^ -(value & 1);
}

#endif /* _STACKPROF_LAYOUT_H */
