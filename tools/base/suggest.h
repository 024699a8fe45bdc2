/* SPDX-License-Identifier: GPL-2.0 */
/* "Did you mean": of some candidates, the one that a mistyped word is closest to. */
#ifndef _STACKPROF_SUGGEST_H
#define _STACKPROF_SUGGEST_H

#include <glib.h>

/* Set @typed, and leave the rest zero. @best is one of the candidates, or NULL. */
struct suggestion {
	const char *typed;
	const char *best;
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* A new string, to end a message: "; did you mean 'PREFIXBEST'?", or "" if nothing is close. */
char *suggestion_text(const struct suggestion *suggestion, const char *prefix);

/*
 * The same for a word among very many @names: up to four of them that are close to it, or that
 * have it in them. Where a name has a colon, what follows that is compared too.
 */
char *near_matches_text(const char *typed, const GPtrArray *names);

#endif /* _STACKPROF_SUGGEST_H */
