// SPDX-License-Identifier: GPL-2.0
/* CPython's tables of lines, of which there have been three kinds. */
#include "tools/runtime/cpython/cpython.h"

#define CODE_UNIT	2
#define NO_LINE		(-128)

/* The kinds of entry in a table of locations. Those below the first keep the line. */
enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM, NO_LOCATION };

/* 3.9: pairs of a step in the bytecode, and a step in the line that holds from there on. */
static s64 in_lnotab(const u8 *at, const u8 *end, s64 line, u32 offset)
{
	u64 start = 0;

	for (; end - at >= 2; at += 2) {
		start += at[0];
		if (start > offset)
			break;
		line += (s8)at[1];
	}
	return line;
}

/* 3.10: pairs of a length of bytecode, and a step in the line that holds for it. */
static s64 in_linetable(const u8 *at, const u8 *end, s64 line, u32 offset)
{
	u64 limit = 0;

	for (; end - at >= 2; at += 2) {
		const s8 step = (s8)at[1];

		limit += at[0];
		line += step == NO_LINE ? 0 : step;
		if (offset < limit)
			return step == NO_LINE ? 0 : line;
	}
	return 0;
}

/* Six bits in each byte, and the sign in the lowest. */
static s64 signed_number(const u8 *at, const u8 *end)
{
	u64 number = 0;

	for (unsigned int shift = 0; at < end && shift < 32; shift += 6) {
		number |= (u64)(*at & 0x3f) << shift;
		if (!(*at++ & 0x40))
			break;
	}
	return number & 1 ? -(s64)(number >> 1) : (s64)(number >> 1);
}

/* Later: only the first byte of an entry has its top bit set. It has the kind and the length. */
static s64 in_locations(const u8 *at, const u8 *end, s64 line, u32 offset)
{
	u64 limit = 0;

	for (; at < end; at++) {
		const unsigned int kind = *at >> 3 & 0xf;

		if (!(*at & 0x80))
			continue;
		if (kind == NO_COLUMNS || kind == LONG_FORM)
			line += signed_number(at + 1, end);
		else if (kind >= ONE_LINE && kind != NO_LOCATION)
			line += kind - ONE_LINE;
		limit += ((*at & 7) + 1ULL) * CODE_UNIT;
		if (offset < limit)
			return kind == NO_LOCATION ? 0 : line;
	}
	return 0;
}

u32 cpython_line(const struct function *function, u32 position)
{
	const GString *table = function->parts[STACKPROF_ROLE_LINES];
	const u8 *at = (const u8 *)table->str, *end = at + table->len;
	const s32 first = function->head.first;
	s64 line;

	if (!position)
		line = first;
	else if (function->head.encoding == 1)
		line = table->len < STACKPROF_MAX_LINES ? in_lnotab(at, end, first, position - 1) :
		       0;
	else if (function->head.encoding)
		line = in_linetable(at, end, first, position - 1);
	else
		line = in_locations(at, end, first, position - 1);
	return CLAMP(line, 0, G_MAXINT32);
}
