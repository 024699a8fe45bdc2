// SPDX-License-Identifier: GPL-2.0
/*
 * NAME-damage ROUNDS FILE...: runs a fuzz target on damaged copies of each file, the
 * same ones every time, without needing libFuzzer.
 */
#include <err.h>
#include <glib.h>

#include "selftests/fuzz/fuzz.h"

#define SEED		20240229
#define MAX_WOUNDS	8

/* Files are mostly padding, so aim at what is not. */
static void wound(u8 *bytes, size_t size, GRand *rand)
{
	static const u8 edges[] = { 0, 1, 0x7f, 0x80, 0xff };
	size_t at = g_rand_int(rand) % size, length;
	int tries;

	for (tries = 0; tries < 16 && !bytes[at]; tries++)
		at = g_rand_int(rand) % size;
	length = 1 + g_rand_int(rand) % MIN(8, size - at);

	if (g_rand_boolean(rand))
		bytes[at] ^= BIT(g_rand_int(rand) % 8);
	else
		memset(bytes + at, edges[g_rand_int(rand) % ARRAY_SIZE(edges)], length);
}

static void damage(const char *path, u64 rounds)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
	g_autofree char *whole = NULL;
	size_t size;

	if (!g_file_get_contents(path, &whole, &size, NULL) || !size)
		errx(1, "cannot read %s", path);
	LLVMFuzzerTestOneInput((u8 *)whole, size);

	while (rounds--) {
		const size_t kept = rounds % 16 ? size : 1 + g_rand_int(rand) % size;
		g_autofree u8 *copy = g_memdup2(whole, kept);
		u32 wounds = 1 + g_rand_int(rand) % MAX_WOUNDS;

		while (wounds--)
			wound(copy, kept, rand);
		LLVMFuzzerTestOneInput(copy, kept);
	}
}

int main(int argc, char **argv)
{
	int i;

	if (argc < 3)
		errx(2, "usage: %s ROUNDS FILE...", argv[0]);
	for (i = 2; i < argc; i++)
		damage(argv[i], g_ascii_strtoull(argv[1], NULL, 10));
	return 0;
}
