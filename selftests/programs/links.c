// SPDX-License-Identifier: GPL-2.0
/*
 * usage: links leaf|stale|both MILLISECONDS
 *
 * Spins under main, outer and middle: in a leaf that has no frame, or in a function
 * whose link register still points into itself. Then prints the return addresses
 * from the spinning function to main, as file offsets.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "spin.h"

#define ROUNDS	200000

/* Without a call, so that a leaf stays one. */
#define SPIN() do { \
	for (unsigned int i = 0; i < ROUNDS; i++) \
		asm volatile(""); \
} while (0)

extern const char __executable_start[];
static const char *returns[3];

static FRAME void frameless(void)
{
	SPIN();
}

static FRAME void note(const char *address)
{
	returns[0] = address;
}

static FRAME void after_call(void)
{
	note(__builtin_return_address(0));
	SPIN();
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

	if (argc != 3)
		return 2;

	leaf = strcmp(argv[1], "stale") != 0;
	stale = strcmp(argv[1], "leaf") != 0;
	/* A leaf that asked for its return address might get a frame. */
	outer(after_call);

	end = clock() + strtol(argv[2], NULL, 10) * (CLOCKS_PER_SEC / 1000);
	do {
		for (int i = 0; i < 16; i++)
			outer(leaf && (!stale || i % 2) ? frameless : after_call);
	} while (clock() < end);

	printf("%#tx %#tx %#tx\n", returns[0] - __executable_start, returns[1] - __executable_start,
	       returns[2] - __executable_start);
	return 0;
}
