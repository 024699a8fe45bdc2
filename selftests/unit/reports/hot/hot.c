// SPDX-License-Identifier: GPL-2.0
/* Spends most of its time on one line, which is inlined. */

static volatile long sink, modulus = 1000003;

static long mix(long total)
{
	for (long i = 0; i < 200000; i++)
		total = (total * 31 + i * 7) % modulus;	/* HOT */
	return total;
}

__attribute__((noinline)) void work(void)
{
	sink = mix(sink);
}

int main(void)
{
	for (int round = 0; round < 400; round++)
		work();
	return 0;
}
