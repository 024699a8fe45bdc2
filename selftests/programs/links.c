// SPDX-License-Identifier: GPL-2.0
/*
 * usage: links leaf|stale|both [MILLISECONDS]
 *
 * Spins under main, outer and middle: in a leaf that has no frame, or in a function
 * whose link register still points into itself. With no time given, it takes 16 samples
 * there instead. Then prints the return addresses from that function to main, as file
 * offsets.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "trigger.h"

#define ROUNDS	200000

static const char *returns[3];

static FRAME void frameless(void)
{
	sample_here();
	spin(ROUNDS);
}

static FRAME void note(const char *address)
{
	returns[0] = address;
}

static FRAME void after_call(void)
{
	note(__builtin_return_address(0));
	sample_here();
	spin(ROUNDS);
}

static FRAME void middle(void (*spinner)(void))
{
	spinner();
	returns[1] = __builtin_return_address(0);
}

static FRAME void outer(void (*spinner)(void))
{
	middle(spinner);
	returns[2] = __builtin_return_address(0);
}

int main(int argc, char **argv)
{
	bool leaf, stale;
	clock_t end;

	if (argc < 2)
		return 2;

	leaf = strcmp(argv[1], "stale") != 0;
	stale = strcmp(argv[1], "leaf") != 0;
	/* A leaf that asked for its return address might get a frame. */
	outer(after_call);

	if (argc == 2)
		open_trigger();
	end = clock() + argument(argc, argv, 2, 0) * (CLOCKS_PER_SEC / 1000);
	do {
		for (int i = 0; i < 16; i++)
			outer(leaf && (!stale || i % 2) ? frameless : after_call);
	} while (clock() < end);

	printf("%#tx %#tx %#tx\n", returns[0] - __executable_start, returns[1] - __executable_start,
	       returns[2] - __executable_start);
	return 0;
}
