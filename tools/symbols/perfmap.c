// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glib.h>
#include <string.h>

#include "tools/symbols/perfmap.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* What later lines have left of a line's range. Pieces never overlap. */
struct piece {
	u64 start;
	u64 end;
	struct perf_symbol symbol;
};

struct perf_map {
	GTree *pieces;		/* by end, so that the first one past an address may hold it */
	bool unfinished;	/* the last line that was added had no end */
};

static int compare_ends(const void *left, const void *right, void *unused)
{
	u64 a = *(const u64 *)left, b = *(const u64 *)right;

	return (a > b) - (a < b);
}

static void free_piece(void *data)
{
	struct piece *piece = data;

	g_ref_string_release(piece->symbol.name);
	g_free(piece);
}

struct perf_map *perf_map_new(void)
{
	struct perf_map *map = g_new0(struct perf_map, 1);

	map->pieces = g_tree_new_full(compare_ends, NULL, NULL, free_piece);
	return map;
}

void perf_map_free(struct perf_map *map)
{
	g_tree_unref(map->pieces);
	g_free(map);
}

static struct piece *first_ending_after(const struct perf_map *map, u64 address)
{
	GTreeNode *node = g_tree_upper_bound(map->pieces, &address);

	return node ? g_tree_node_value(node) : NULL;
}

static void insert(struct perf_map *map, u64 start, u64 end, struct perf_symbol symbol)
{
	struct piece *piece = g_new(struct piece, 1);

	*piece = (struct piece){ start, end, symbol };
	g_tree_insert(map->pieces, &piece->end, piece);
}

static bool is_same_code(const struct perf_map *map, const struct perf_symbol *old,
			 const struct perf_symbol *new)
{
	return !strcmp(old->name, new->name) ||
	       (map->unfinished && old->start == new->start &&
		g_str_has_prefix(new->name, old->name));
}

static void replace_range(struct perf_map *map, u64 end, struct perf_symbol symbol, u64 written_by)
{
	const u64 start = symbol.start;
	struct piece *old;

	while ((old = first_ending_after(map, start)) && old->start < end) {
		symbol.replaced_by = is_same_code(map, &old->symbol, &symbol) ?
				     MAX(symbol.replaced_by, old->symbol.replaced_by) : written_by;
		if (old->start < start) {
			g_ref_string_acquire(old->symbol.name);
			insert(map, old->start, start, old->symbol);
		}
		if (old->end > end)
			old->start = end;
		else
			g_tree_remove(map->pieces, &old->end);
	}
	insert(map, start, end, symbol);
}

bool perf_map_put(struct perf_map *map, u64 start, u64 size, const char *name, u64 written_by)
{
	if (start + size <= start || !*name)
		return false;
	replace_range(map, start + size, (struct perf_symbol){ start, g_ref_string_new(name) },
		      written_by);
	return true;
}

/* Takes a number in hex, and the blanks that must follow it. */
static bool take_number(char **text, u64 *value)
{
	char *end;

	if (!g_ascii_isxdigit(**text))
		return false;
	errno = 0;
	*value = g_ascii_strtoull(*text, &end, 16);
	*text = end + strspn(end, " \t");
	return !errno && *text != end;
}

static void add_line(struct perf_map *map, const char *text, size_t length, u64 written_by)
{
	g_autofree char *line = g_strndup(text, length);
	char *rest = line;
	u64 start, size;

	if (g_str_has_prefix(rest, BYTE_ORDER_MARK))
		rest += strlen(BYTE_ORDER_MARK);
	g_strstrip(rest);
	if (take_number(&rest, &start) && take_number(&rest, &size))
		perf_map_put(map, start, size, rest, written_by);
}

size_t perf_map_add(struct perf_map *map, const char *text, size_t size, u64 written_by)
{
	size_t done = 0;

	while (done < size) {
		const char *line = text + done;
		const char *end = memchr(line, '\n', size - done);

		add_line(map, line, end ? (size_t)(end - line) : size - done, written_by);
		map->unfinished = !end;
		if (!end)
			break;
		done = end + 1 - text;
	}
	return done;
}

const struct perf_symbol *perf_map_find(const struct perf_map *map, u64 address)
{
	const struct piece *piece = first_ending_after(map, address);

	return piece && piece->start <= address ? &piece->symbol : NULL;
}
