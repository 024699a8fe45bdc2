// SPDX-License-Identifier: GPL-2.0
/*
 * usage: allocs COUNT [FIFO]
 * large() asks COUNT times for 3,000 bytes, and small() ten times as often for 100. Before that,
 * each way to allocate is used once, for 1,024 bytes. With a FIFO, it first waits for that.
 */
#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "spin.h"

#define BYTES	1024

static FRAME void use(void *memory)
{
	free(memory);
}

#define SITE(name, call) static FRAME void name(void) { use(call); keep_frame(); }

static FRAME void *nothing(void)
{
	return NULL;
}

static inline __attribute__((always_inline)) void *aligned(size_t alignment)
{
	void *memory;

	return posix_memalign(&memory, alignment, BYTES) ? NULL : memory;
}

SITE(large, malloc(3000))
SITE(small, malloc(100))
SITE(by_malloc, malloc(BYTES))
SITE(by_calloc, calloc(4, BYTES / 4))
SITE(by_realloc, realloc(nothing(), BYTES))
SITE(by_reallocarray, reallocarray(nothing(), 4, BYTES / 4))
SITE(by_memalign, memalign(8, BYTES))
SITE(by_aligned_alloc, aligned_alloc(64, BYTES))
SITE(by_posix_memalign, aligned(8))
SITE(by_valloc, valloc(BYTES))
SITE(impossible, malloc((size_t)nothing() - BYTES))

int main(int argc, char **argv)
{
	if (argc > 2)
		close(open(argv[2], O_RDONLY));
	/* What an allocator sets up for itself comes first. */
	use(malloc(1));
	by_malloc();
	by_calloc();
	by_realloc();
	by_reallocarray();
	by_memalign();
	by_aligned_alloc();
	by_posix_memalign();
	by_valloc();
	impossible();
	for (long i = argument(argc, argv, 1, 0); i > 0; i--) {
		large();
		for (int j = 0; j < 10; j++)
			small();
	}
	return 0;
}
