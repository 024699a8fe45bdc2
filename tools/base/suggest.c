// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "tools/base/suggest.h"

#define LONGEST_WORD		127
#define LETTERS_PER_MISTAKE	3
#define SHORTEST_PREFIX		3

/* How many letters must be added, dropped, changed, or swapped with a neighbour. */
static size_t edit_distance(const char *a, const char *b, size_t length_b)
{
	unsigned char rows[3][LONGEST_WORD + 1] = {};
	size_t i;

	for (size_t j = 0; j <= length_b; j++)
		rows[0][j] = j;
	for (i = 1; a[i - 1]; i++) {
		const unsigned char *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
		unsigned char *row = rows[i % 3];

		row[0] = i;
		for (size_t j = 1; j <= length_b; j++) {
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[(i - 1) % 3][length_b];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	g_autofree char *typed = g_ascii_strdown(suggestion->typed, -1);
	g_autofree char *offered = g_ascii_strdown(candidate, -1);
	const size_t length = strlen(typed), offered_length = strlen(offered);
	const size_t shorter = MIN(length, offered_length);
	size_t distance;

	if (MAX(length, offered_length) > LONGEST_WORD)
		return;
	distance = edit_distance(typed, offered, offered_length);
	if (distance > MAX(length / LETTERS_PER_MISTAKE, 1) &&
	    (shorter < SHORTEST_PREFIX || strncmp(typed, offered, shorter) != 0))
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

char *suggestion_text(const struct suggestion *suggestion, const char *prefix)
{
	return suggestion->best ?
	       g_strdup_printf("; did you mean '%s%s'?", prefix, suggestion->best) :
				  g_strdup("");
}
