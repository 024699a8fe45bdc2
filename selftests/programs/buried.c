// SPDX-License-Identifier: GPL-2.0
/* Two threads spin for ever under 50 KB of frames, which they never touch again. */
#include <pthread.h>

#include "spin.h"

static FRAME void bottom(void)
{
	spin(-1UL);
}

static FRAME void descend(int levels)
{
	volatile char padding[1000];

	padding[0] = 0;
	if (levels)
		descend(levels - 1 + padding[0]);
	else
		bottom();
	keep_frame();
}

static FRAME void *run(void *unused)
{
	descend(49);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, run, NULL) || run(NULL);
}
