/* SPDX-License-Identifier: GPL-2.0 */
/* What annotate.c works out of one function, for annotate_source.c and annotate_code.c to print. */
#ifndef _STACKPROF_ANNOTATION_H
#define _STACKPROF_ANNOTATION_H

#include "tools/sink/annotate.h"

/* A recursive function counts once in each stack, which the last two members see to. */
struct tally {
	u64 self;
	u64 total;
	const struct row *last_row;
	const struct row *last_leaf;
};

/* @innermost is the part of the total that is in no line inlined at this one. */
struct line_tally {
	struct tally tally;
	u64 innermost;
	struct source_frame source;
};

/* @address is in the instruction, which is part of the function @host that starts at @start. */
struct address_tally {
	struct tally tally;
	u64 address;
	u64 start;
	const char *host;
};

/**
 * struct annotation - see above
 * @out: where to print
 * @profile: all samples
 * @options: the caller's
 * @binary: where the function is
 * @function: its name, and in a language its file
 * @tally: of the function
 * @guessed: the part of its total in which its frame is a guess
 * @code: its machine code; or NULL, and then @no_code says why
 * @no_code: see @code
 * @lines: of struct line_tally *
 * @addresses: of struct address_tally *
 */
struct annotation {
	FILE *out;
	const struct profile *profile;
	const struct annotate_options *options;
	const struct binary *binary;
	const struct source_frame *function;
	struct tally tally;
	u64 guessed;
	struct code *code;
	GError *no_code;
	GPtrArray *lines;
	GPtrArray *addresses;
};

/* The columns "self" and "total", as shares of the function's total. @tally may be NULL. */
void print_tally(const struct annotation *annotation, const struct tally *tally);

void print_sources(const struct annotation *annotation);
void print_instructions(const struct annotation *annotation);

#endif /* _STACKPROF_ANNOTATION_H */
