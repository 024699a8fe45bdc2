// SPDX-License-Identifier: GPL-2.0
/*
 * JavaScript's names and lines. V8 counts in characters, and works out lines only when it is
 * asked. The text of a script never leaves its process, so they are counted here in the file
 * that it came from, provided that this has as many characters.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/process.h"
#include "tools/base/untrusted.h"
#include "tools/cfi/cursor.h"
#include "tools/runtime/definitions.h"
#include "tools/runtime/v8/v8.h"

#define MAX_UTF8_BYTES	3	/* for each unit of UTF-16 */
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* The offsets at which lines end, as u32. */
static GBytes *find_line_ends(const gunichar2 *text, size_t length)
{
	GByteArray *ends = g_byte_array_new();

	for (u32 at = 0; at < length; at++)
		if (text[at] == '\n' || text[at] == 0x2028 || text[at] == 0x2029 ||
		    (text[at] == '\r' && (at + 1 == length || text[at + 1] != '\n')))
			g_byte_array_append(ends, (const u8 *)&at, sizeof(at));
	g_byte_array_append(ends, (const u8 *)&(u32){ length }, sizeof(u32));
	return g_byte_array_free_to_bytes(ends);
}

/* Node.js has its own modules in its file. */
static GBytes *lines_of_builtin(struct definitions *definitions, const struct function *function)
{
	g_autoptr(GBytes) source = definitions_read(definitions, function, &function->source);
	const size_t length = function->head.source_length, unit = function->source.unit;
	const u8 *bytes;
	gunichar2 *wide;
	GBytes *lines;

	if (!source || unit - 1 >= sizeof(*wide) || g_bytes_get_size(source) != length * unit)
		return NULL;
	bytes = g_bytes_get_data(source, NULL);
	if (unit == sizeof(*wide))
		return find_line_ends((const void *)bytes, length);
	wide = g_new(gunichar2, length);
	for (size_t i = 0; i < length; i++)
		wide[i] = bytes[i];
	lines = find_line_ends(wide, length);
	g_free(wide);
	return lines;
}

/* A new string, in UTF-8, with bad bytes replaced as Node.js does. */
static char *read_script(const struct function *function)
{
	const char *path = function->parts[STACKPROF_ROLE_FILE]->str;
	const u64 most = MIN(function->head.source_length, STACKPROF_POSITION_IN_SOURCE) *
			 MAX_UTF8_BYTES + strlen(BYTE_ORDER_MARK);
	g_autofree char *root = process_own_root(function->head.pid);
	const int fd = *path == '/' ? untrusted_open(root, path, LINKS_REFUSED) : -1;
	g_autofree char *bytes = NULL;
	struct stat status;
	ssize_t size = -1;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size <= most) {
		bytes = g_malloc(status.st_size + 1);
		size = read(fd, bytes, status.st_size);
	}
	close(fd);
	return size > 0 ? g_utf8_make_valid(bytes, size) : NULL;
}

/* Node.js drops a byte order mark from some kinds of module. */
static GBytes *lines_of_script(const struct function *function)
{
	g_autofree char *text = read_script(function);
	glong length = 0;
	g_autofree gunichar2 *wide = text ? g_utf8_to_utf16(text, -1, NULL, &length, NULL) : NULL;
	bool skip;

	if (!wide)
		return NULL;
	skip = length == function->head.source_length + 1L &&
	       g_str_has_prefix(text, BYTE_ORDER_MARK);
	return length - skip == function->head.source_length ?
	       find_line_ends(wide + skip, length - skip) : NULL;
}

void v8_complete(struct definitions *definitions, struct function *function)
{
	GString *name = function->parts[STACKPROF_ROLE_NAME];
	GString *file = function->parts[STACKPROF_ROLE_FILE];
	g_autofree char *path = g_filename_from_uri(file->str, NULL, NULL);
	g_autofree char *key = NULL;

	if (!name->len)
		g_string_assign(name, "<anonymous>");
	if (path)
		g_string_assign(file, path);
	if (!file->len)
		g_string_assign(file, function->head.source_length ? "<eval>" : "<builtin>");
	if (!function->head.source_length)
		return;

	key = g_strdup_printf("%u %u %u %s", function->head.pid, function->source.offset,
			      function->head.source_length, file->str);
	function->extra = definitions_cached(definitions, key);
	if (function->extra)
		return;
	function->extra = (function->source.object ? lines_of_builtin(definitions, function) :
						     lines_of_script(function)) ?:
			  g_bytes_new(NULL, 0);
	definitions_cache(definitions, key, function->extra);
}

/* The table is of bytecode offsets, counted from the entry before the first. 0 if it has none. */
static u64 source_position(const struct function *function, u32 offset)
{
	const GString *table = function->parts[STACKPROF_ROLE_LINES];
	struct cursor entries = cursor_over((const u8 *)table->str, table->len, false);
	u64 at = 0, position = 0;

	while (cursor_more(&entries)) {
		u64 step;

		at += stackprof_v8_code_step(cursor_uleb(&entries), function->head.encoding);
		if (at > offset + 1ULL)
			return position;
		step = cursor_uleb(&entries);
		position += step >> 1 ^ -(step & 1);
	}
	return table->len < STACKPROF_MAX_LINES ? position : 0;
}

u32 v8_line(const struct function *function, u32 position)
{
	size_t size = 0, low = 0, high;
	const u32 *ends = function->extra ? g_bytes_get_data(function->extra, &size) : NULL;
	const u32 offset = !position ? (u32)function->head.first :
			   position & STACKPROF_POSITION_IN_SOURCE ?
			   position & ~STACKPROF_POSITION_IN_SOURCE :
			   (u32)(source_position(function, position - 1) >> 1 & 0x3fffffff) - 1;

	if (!size || offset > ends[size / sizeof(*ends) - 1])
		return 0;
	for (high = size / sizeof(*ends) - 1; low < high;) {
		const size_t middle = (low + high) / 2;

		if (ends[middle] < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return MAX((s64)low + 1 + function->head.line_offset, 0);
}
