// SPDX-License-Identifier: GPL-2.0
/*
 * Stops itself, calls through the PLT and back, and exits. It is quick to step
 * through, for trying many ways of linking. With an argument it does not stop.
 */
#include <signal.h>
#include <stdlib.h>

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static __attribute__((noinline)) int smallest(int first)
{
	int values[] = { first, 3, 0 };

	qsort(values, 3, sizeof(int), compare);
	return values[0];
}

int main(int argc, char **argv)
{
	if (argc == 1)
		raise(SIGSTOP);
	return abs(smallest(argc));
}
