/* SPDX-License-Identifier: GPL-2.0 */
/* Weight by function. A recursive function counts once in each stack. */
#ifndef _STACKPROF_FUNCTIONS_H
#define _STACKPROF_FUNCTIONS_H

#include "tools/sink/profile.h"

/* @label is no guess, and @guessed is the part of @total that is one. */
struct function_weight {
	const struct label *label;
	u64 self;
	u64 total;
	u64 guessed;
	const struct row *last_row;
};

/* An array of struct function_weight, by label id. Unused entries have no label. */
GArray *functions_new(void);

/* The entry for @label, with the weight of @row in its total. */
struct function_weight *functions_credit(GArray *functions, const struct label *label,
					 const struct row *row);

/* Credits every function in @profile; with @merge, those of one name in any file as one. */
GArray *functions_weigh(const struct profile *profile, struct labels *labels, bool merge);

/* The same for a language's functions. Their own weight has that of the native code they call. */
GArray *functions_weigh_languages(const struct profile *profile, struct labels *labels);

/* The same for source lines; see stack_hot_line(). @labels must show lines and inlining. */
GArray *functions_weigh_lines(const struct profile *profile, struct labels *labels);

/* A new string: its label, with how much of it is guessed. */
char *function_title(const struct function_weight *function);

/* Heaviest first, without the unused entries. The array is then no longer by id. */
void functions_sort(GArray *functions, bool by_total);

/* The last part of the path of a label's file. */
const char *label_file_name(const struct label *label);

#endif /* _STACKPROF_FUNCTIONS_H */
