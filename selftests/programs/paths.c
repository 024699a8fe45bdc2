// SPDX-License-Identifier: GPL-2.0
/*
 * paths FRAMES ROUNDS [PATHS [WORK]]: fixed work at the end of 500 different call paths, each
 * with FRAMES frames from the entry point. A round is about a million instructions.
 */
#include "spin.h"

#define NR_PATHS	500
#define NR_STEPS	16
/* _start, two in the C library, main and the leaf */
#define OTHER_FRAMES	5
#define LEAF_ROUNDS	500000

typedef void step_fn(unsigned int seed, long depth);
static step_fn *const steps[NR_STEPS];
static long leaf_rounds;

static FRAME void leaf(void)
{
	spin(leaf_rounds);
}

/* Each has a frame of another size. */
#define STEP(n) \
	static FRAME void step_##n(unsigned int seed, long depth) \
	{ \
		char locals[8 + 16 * (n)]; \
		\
		seed = seed * 1664525 + 1013904223; \
		if (depth > 1) \
			steps[seed >> 28](seed, depth - 1); \
		else \
			leaf(); \
		asm volatile("" :: "r"(locals) : "memory"); \
	}

STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7)
STEP(8) STEP(9) STEP(10) STEP(11) STEP(12) STEP(13) STEP(14) STEP(15)

static step_fn *const steps[NR_STEPS] = {
	step_0, step_1, step_2, step_3, step_4, step_5, step_6, step_7,
	step_8, step_9, step_10, step_11, step_12, step_13, step_14, step_15,
};

int main(int argc, char **argv)
{
	const long depth = argument(argc, argv, 1, 32) - OTHER_FRAMES;
	const long rounds = argument(argc, argv, 2, 1000);
	const long paths = argument(argc, argv, 3, NR_PATHS);

	leaf_rounds = argument(argc, argv, 4, LEAF_ROUNDS);
	for (long round = 0; round < rounds; round++) {
		unsigned int path = round % paths;

		steps[path % NR_STEPS](path * 2654435761U, depth);
	}
	return 0;
}
