// SPDX-License-Identifier: GPL-2.0
/*
 * counted SAMPLES [FILE]: takes that many samples in main > counted, and goes on
 * until FILE exists. Prints how many it took, which no count of the product's affects.
 */
#include <stdio.h>

#include "trigger.h"

static FRAME void counted(void)
{
	sample_here();
}

int main(int argc, char **argv)
{
	long taken;

	open_trigger();
	for (taken = 0; taken < argument(argc, argv, 1, 1) || (argc > 2 && access(argv[2], F_OK));
	     taken++)
		counted();
	printf("%ld\n", taken);
	return 0;
}
