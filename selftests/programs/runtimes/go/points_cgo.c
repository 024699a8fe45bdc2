// SPDX-License-Identifier: GPL-2.0
/* The C side of points.go. */
#include <pthread.h>
#include "points_cgo.h"

int through_c(int depth)
{
	return fromC(depth) + 1;
}

void c_leaf(void)
{
	for (volatile int i = 0; i < 200000; i++)
		;
}

static void *c_thread(void *unused)
{
	return through_c(0) ? NULL : unused;
}

void in_c_thread(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, c_thread, &thread))
		pthread_join(thread, NULL);
}
