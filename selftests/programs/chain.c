// SPDX-License-Identifier: GPL-2.0
/*
 * chain [MILLISECONDS]: spends its time in main > a > b > c > bsearch > callback,
 * and in main > a > b > reader > read. Its stack holds $SECRET meanwhile.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "spin.h"

static char buffer[1 << 17];
static int zero;

/* Through a pointer, since the header has an inline one. */
static typeof(bsearch) *search = bsearch;

static FRAME int callback(const void *key, const void *element)
{
	spin(20000);
	return 1;
}

static FRAME void c(void)
{
	asm volatile("" : "+m"(search));
	if (search(buffer, buffer, sizeof(buffer), 1, callback))
		abort();
}

static FRAME void reader(void)
{
	/* A back chain does not get past libc, so some samples must fall outside it. */
	spin(100000);
	if (read(zero, buffer, sizeof(buffer)) < 0)
		abort();
}

static FRAME void b(void)
{
	c();
	reader();
	keep_frame();
}

static FRAME void a(const char *secret)
{
	char copies[16][64];

	for (int i = 0; i < 16; i++)
		snprintf(copies[i], sizeof(copies[i]), "%s", secret);
	b();
	asm volatile("" :: "r"(copies) : "memory");
}

int main(int argc, char **argv)
{
	const long milliseconds = argument(argc, argv, 1, 500);
	const char *secret = getenv("SECRET") ?: "";

	zero = open("/dev/zero", O_RDONLY);
	/* A guest is charged for the time that its host takes away, so rounds count too. */
	for (long round = 0; round < milliseconds / 2 || time_left(milliseconds); round++)
		a(secret);
	return 0;
}
