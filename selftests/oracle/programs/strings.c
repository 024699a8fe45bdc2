// SPDX-License-Identifier: GPL-2.0
/* Stops itself, and runs the C library's string functions at many sizes and alignments. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define ROOM	1024

static char from[ROOM], to[2 * ROOM];

int main(void)
{
	volatile size_t sink;

	memset(from, 'a', sizeof(from));
	raise(SIGSTOP);
	for (size_t size = 1; size < ROOM / 2; size += size / 4 + 1) {
		for (size_t shift = 0; shift < 16; shift += 3) {
			from[shift + size] = '\0';
			memcpy(to, from + shift, size);
			memmove(to + shift, to + 7, size);
			memset(to + shift, 'b', size);
			sink = stpcpy(to, from + shift) - to + strlen(from + shift);
			sink = !memcmp(to, from + shift, size) + !strcmp(to, from + shift);
			sink = strchr(to, 'c') != strrchr(to, 'a');
			from[shift + size] = 'a';
		}
	}
	_Exit(!sink);
}
