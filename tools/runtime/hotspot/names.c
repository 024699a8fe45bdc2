// SPDX-License-Identifier: GPL-2.0
/* Java's names and lines. */
#include "tools/runtime/hotspot/hotspot.h"

#define END_OF_TABLE	0x00
#define LONG_STEPS	0xff
#define FIRST_HIGH_BYTE	192
#define SURROGATE_BYTES	3

static bool is_surrogate(const char *at, u8 second)
{
	return (u8)at[0] == 0xed && ((u8)at[1] & 0xf0) == second && at[2];
}

/* A class file has each half of a surrogate pair in UTF-8 by itself. */
static void join_surrogates(GString *text)
{
	for (size_t i = 0; i + 2 * SURROGATE_BYTES <= text->len; i++) {
		const char *at = text->str + i;
		gunichar character;

		if (!is_surrogate(at, 0xa0) || !is_surrogate(at + SURROGATE_BYTES, 0xb0))
			continue;
		character = 0x10000 + ((at[1] & 0xf) << 16 | (at[2] & 0x3f) << 10 |
				       (at[4] & 0xf) << 6 | (at[5] & 0x3f));
		g_string_insert_unichar(g_string_erase(text, i, 2 * SURROGATE_BYTES), i, character);
	}
}

/* A hidden class, such as a lambda's, ends in its address, which differs from run to run. */
void hotspot_complete(struct definitions *definitions, struct function *function)
{
	GString *class = function->parts[STACKPROF_ROLE_CLASS];
	GString *name = function->parts[STACKPROF_ROLE_NAME];
	GString *file = function->parts[STACKPROF_ROLE_FILE];
	const char *hidden = g_strrstr(class->str, "+0x"), *slash;

	if (hidden)
		g_string_truncate(class, hidden - class->str);
	slash = strrchr(class->str, '/');
	if (slash && file->len)
		g_string_prepend_len(file, class->str, slash + 1 - class->str);
	if (class->len && name->len)
		g_string_prepend(g_string_prepend_c(name, '.'), g_strdelimit(class->str, "/", '.'));
	else
		g_string_truncate(name, 0);
	join_surrogates(name);
	join_surrogates(file);
}

/* As the walker reads a scope's numbers, with the sign in the lowest bit. */
static s32 next_signed(const u8 **at, const u8 *end, u8 excluded)
{
	u32 sum = 0;

	for (unsigned int shift = 0; *at < end && shift <= 24; shift += 6) {
		const u8 byte = *(*at)++;

		sum += (u32)(byte - excluded) << shift;
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return (s32)(sum >> 1 ^ -(sum & 1));
}

/* Steps in the bytecode and the line, mostly in one byte. They need not be in order. */
u32 hotspot_line(const struct function *function, u32 position)
{
	const GString *table = function->parts[STACKPROF_ROLE_LINES];
	const u8 *at = (const u8 *)table->str, *end = at + table->len;
	u32 start = 0, line = 0, best_start = 0, best = 0;

	/* A class file has the lines of statements only, and not that of a method's head. */
	while (position && at < end && *at != END_OF_TABLE) {
		const u8 steps = *at++;

		if (steps == LONG_STEPS) {
			start += next_signed(&at, end, function->head.encoding);
			line += next_signed(&at, end, function->head.encoding);
		} else {
			start += steps >> 3;
			line += steps & 7;
		}
		if (start == position - 1)
			return line;
		if (start < position && start >= best_start) {
			best_start = start;
			best = line;
		}
	}
	return best;
}
