/* SPDX-License-Identifier: GPL-2.0 */
/* Draws a tree as a flame graph in SVG. */
#ifndef _STACKPROF_FLAME_H
#define _STACKPROF_FLAME_H

#include <stdio.h>

#include "report/tree.h"

/**
 * struct flame - a flame graph; its text must be printable
 * @tree: sorted by name
 * @title: the first line
 * @lines: more lines, ending with NULL
 * @hanging: the root is at the top
 * @describe: appends a node's figures to @text, and returns its colour as 0xRRGGBB
 * @context: for @describe
 */
struct flame {
	const struct tree *tree;
	const char *title;
	const char *const *lines;
	bool hanging;
	u32 (*describe)(const void *context, const struct node *node, GString *text);
	const void *context;
};

void flame_write(FILE *out, const struct flame *flame);

#endif /* _STACKPROF_FLAME_H */
