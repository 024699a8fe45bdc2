// SPDX-License-Identifier: GPL-2.0
/* events N: makes N statfs system calls, and takes N page faults in touch(). */
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "spin.h"

static FRAME void touch(char *page)
{
	*page = 1;
}

int main(int argc, char **argv)
{
	const long count = argument(argc, argv, 1, 1000), size = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, count * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct statfs fs;

	if (pages == MAP_FAILED)
		return 1;
	madvise(pages, count * size, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++) {
		touch(pages + i * size);
		if (statfs("/", &fs))
			return 1;
	}
	return 0;
}
