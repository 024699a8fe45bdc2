/* SPDX-License-Identifier: GPL-2.0 */
/* Reading numbers from untrusted bytes. Past the end all reads give 0, and set failed. */
#ifndef _STACKPROF_CFI_CURSOR_H
#define _STACKPROF_CFI_CURSOR_H

#include "tools/base/base.h"

struct cursor {
	const u8 *at;
	const u8 *end;
	bool big_endian;
	bool failed;
};

/* @bytes may be NULL, for a cursor that is at its end. */
static inline struct cursor cursor_over(const u8 *bytes, size_t size, bool big_endian)
{
	return (struct cursor){ bytes, bytes ? bytes + size : NULL, big_endian, false };
}

static inline bool cursor_more(const struct cursor *cursor)
{
	return cursor->at < cursor->end;
}

static inline bool cursor_skip(struct cursor *cursor, u64 size)
{
	if (unlikely(size > (u64)(cursor->end - cursor->at))) {
		cursor->at = cursor->end;
		cursor->failed = true;
		return false;
	}
	cursor->at += size;
	return true;
}

static inline u8 cursor_byte(struct cursor *cursor)
{
	return cursor_skip(cursor, 1) ? cursor->at[-1] : 0;
}

static inline u64 cursor_unsigned(struct cursor *cursor, unsigned int size)
{
	const u8 *bytes = cursor->at;
	unsigned int i;
	u64 value = 0;

	if (!cursor_skip(cursor, size))
		return 0;
	for (i = 0; i < size; i++)
		value = value << 8 | bytes[cursor->big_endian ? i : size - 1 - i];
	return value;
}

static inline s64 sign_extend(u64 value, unsigned int bits)
{
	const unsigned int spare = -bits % 64;

	return (s64)(value << spare) >> spare;
}

static inline s64 cursor_signed(struct cursor *cursor, unsigned int size)
{
	return sign_extend(cursor_unsigned(cursor, size), size * 8);
}

static inline u64 cursor_leb(struct cursor *cursor, bool is_signed)
{
	unsigned int bits = 0;
	u64 value = 0;
	u8 byte;

	do {
		byte = cursor_byte(cursor);
		if (bits < 64) {
			value |= (u64)(byte & 0x7f) << bits;
			bits += 7;
		}
	} while (byte & 0x80);
	return is_signed && bits < 64 ? (u64)sign_extend(value, bits) : value;
}

static inline u64 cursor_uleb(struct cursor *cursor)
{
	return cursor_leb(cursor, false);
}

static inline s64 cursor_sleb(struct cursor *cursor)
{
	return (s64)cursor_leb(cursor, true);
}

/* Split off a block that starts with its length. */
static inline struct cursor cursor_block(struct cursor *cursor)
{
	u64 size = cursor_uleb(cursor);
	struct cursor block = *cursor;

	block.failed = !cursor_skip(cursor, size);
	block.end = cursor->at;
	return block;
}

#endif /* _STACKPROF_CFI_CURSOR_H */
