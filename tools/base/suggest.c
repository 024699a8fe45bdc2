// SPDX-License-Identifier: GPL-2.0
#include "tools/base/base.h"
#include "tools/base/suggest.h"

#define LONGEST_WORD		127
#define LETTERS_PER_MISTAKE	3
#define SHORTEST_PREFIX		3
#define MAX_NEAR_MATCHES	4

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

static const char *after_colon(const char *name)
{
	const char *colon = strchr(name, ':');

	return colon && colon[1] != ':' ? colon + 1 : name;
}

/* G_MAXSIZE if it is no match. One that merely has the word in it comes after the close ones. */
static size_t remoteness(const char *typed, const char *name)
{
	const size_t length = strlen(typed), name_length = strlen(name);
	struct suggestion suggestion = { typed };

	if (MAX(length, name_length) - MIN(length, name_length) <= length / LETTERS_PER_MISTAKE + 1)
		suggestion_offer(&suggestion, name);
	if (suggestion.best)
		return suggestion.distance;
	return length >= SHORTEST_PREFIX && strcasestr(name, typed) ? name_length : G_MAXSIZE;
}

/* @best has room for one more, and stays in order. */
static void offer_match(struct suggestion *best, struct suggestion match)
{
	size_t i;

	for (i = 0; i < MAX_NEAR_MATCHES && best[i].best; i++)
		if (!strcmp(best[i].best, match.best))
			return;
	for (; i && best[i - 1].distance > match.distance; i--)
		best[i] = best[i - 1];
	best[i] = match;
}

char *near_matches_text(const char *typed, const GPtrArray *names)
{
	struct suggestion best[MAX_NEAR_MATCHES + 1] = {};
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		const size_t distance = remoteness(after_colon(typed), after_colon(name));

		if (distance != G_MAXSIZE)
			offer_match(best, (struct suggestion){ typed, name, distance });
	}
	for (size_t i = 0; i < MAX_NEAR_MATCHES && best[i].best; i++) {
		const bool is_last = i + 1 == MAX_NEAR_MATCHES || !best[i + 1].best;

		g_string_append(text, !i ? "; did you mean " : is_last ? " or " : ", ");
		g_string_append_printf(text, "'%s'%s", best[i].best, is_last ? "?" : "");
	}
	return g_string_free(text, FALSE);
}
