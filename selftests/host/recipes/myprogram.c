// SPDX-License-Identifier: GPL-2.0
/* Has each fault that a recipe looks for. With an argument it never ends; NAME.old parses less. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP		__attribute__((__noinline__))
#define PAGE_BYTES	4096
#define CACHE_BYTES	(100 * PAGE_BYTES)

static volatile unsigned long sink, modulus = 1000003;

KEEP void parse_line(unsigned long length)
{
	for (unsigned long i = 0; i < length; i++)
		sink = (sink * 31 + i) % modulus;	/* HOT */
}

KEEP void fill_cache(void)
{
	volatile char *cache = mmap(NULL, CACHE_BYTES, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t at = 0; at < CACHE_BYTES; at += PAGE_BYTES)
		cache[at] = 1;
	sink += munmap((void *)cache, CACHE_BYTES);
}

KEEP void copy_line(void)
{
	char *volatile copy = malloc(PAGE_BYTES);

	free(copy);
}

KEEP void wait_for_reply(void)
{
	sink += usleep(20000);
}

int main(int argc, char **argv)
{
	for (int round = 0; argc > 1 || round < 20; round += argc == 1) {
		parse_line(strstr(*argv, ".old") ? 100000 : 1000000);
		copy_line();
		fill_cache();
		wait_for_reply();
	}
	return 0;
}
