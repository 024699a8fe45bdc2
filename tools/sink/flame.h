/* SPDX-License-Identifier: GPL-2.0 */
/* Draws a flame graph in SVG, with the root at the top so that it opens on what is wide. */
#ifndef _STACKPROF_FLAME_H
#define _STACKPROF_FLAME_H

#include <stdio.h>

#include "tools/sink/tree.h"

/**
 * struct flame - a flame graph; its text must be printable
 * @tree: sorted by name
 * @title: the first line
 * @lines: more lines, ending with NULL
 * @inverted: the tree starts at the callees
 * @describe: appends a node's figures to @text, and returns its colour as 0xRRGGBB
 * @context: for @describe
 */
struct flame {
	const struct tree *tree;
	const char *title;
	const char *const *lines;
	bool inverted;
	u32 (*describe)(const void *context, const struct node *node, GString *text);
	const void *context;
};

void flame_write(FILE *out, const struct flame *flame);

#endif /* _STACKPROF_FLAME_H */
