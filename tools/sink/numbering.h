/* SPDX-License-Identifier: GPL-2.0 */
/*
 * pprof and OTLP both list each string, binary, function and location once, and refer to it by
 * number. This makes those lists. Entry 0 of each stands for none: it is "" or NULL.
 */
#ifndef _STACKPROF_NUMBERING_H
#define _STACKPROF_NUMBERING_H

#include "tools/base/intern.h"
#include "tools/sink/profile.h"

/* The first three are numbers of strings. */
struct numbered_function {
	u32 name;
	u32 symbol;
	u32 file;
	u32 start_line;
};

/* @frame is NULL for a marker, such as "[asleep]". The innermost inlined function comes first. */
struct numbered_location {
	const struct frame *frame;
	u32 nr_lines;
	struct {
		u32 function;
		u32 line;
	} lines[];
};

/**
 * struct numbering - the lists
 * @strings: printable
 * @binaries: of struct binary
 * @functions: of struct numbered_function
 * @locations: of struct numbered_location
 * @stack: of u32, the result of number_stack()
 * @raw_strings: finds strings
 * @known_functions: finds and holds functions
 * @sources: finds them sooner, by the addresses of their names
 * @numbers: finds the others
 * @arena: holds the locations, and whatever the caller wants to last as long
 */
struct numbering {
	GPtrArray *strings;
	GPtrArray *binaries;
	GPtrArray *functions;
	GPtrArray *locations;
	GArray *stack;
	struct interner raw_strings;
	struct interner known_functions;
	struct pair_map sources;
	struct pair_map numbers;
	struct arena arena;
};

void numbering_init(struct numbering *numbering);
void numbering_clear(struct numbering *numbering);

u32 number_string(struct numbering *numbering, const char *raw);
u32 number_binary(struct numbering *numbering, const struct binary *binary);

/* Sets @numbering->stack to the numbers of the row's locations, leaf first, with its markers. */
void number_stack(struct numbering *numbering, const struct row *row);

#endif /* _STACKPROF_NUMBERING_H */
