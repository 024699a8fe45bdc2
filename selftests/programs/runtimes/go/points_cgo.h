/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POINTS_CGO_H
#define _POINTS_CGO_H

/* Written in Go. */
int fromC(int depth);

int through_c(int depth);
void c_leaf(void);
void in_c_thread(void);

#endif
