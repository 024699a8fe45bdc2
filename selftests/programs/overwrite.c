// SPDX-License-Identifier: GPL-2.0
/* Exits with 0 if code that a block copy has replaced runs as it now is. */
#include <string.h>
#include <sys/mman.h>

#include "spin.h"

#define BLOCK	256
#define INSIDE	64

static FRAME int first(void)
{
	return 1;
}

static FRAME int second(void)
{
	return 0;
}

static FRAME int run_copy(char *page, int (*function)(void))
{
	char block[BLOCK] = {};

	memcpy(block + INSIDE, function, 32);
	keep_frame();
	memcpy(page, block, sizeof(block));
	return ((int (*)(void))(page + INSIDE))();
}

int main(void)
{
	char *page = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return !run_copy(page, first) || run_copy(page, second);
}
