// SPDX-License-Identifier: GPL-2.0
/* Spends most of its time on one line, which is inlined. */

static volatile long sink, modulus = 1000003;

/* The line has the whole loop, since some CPUs charge a division to the instruction after it. */
static long mix(long total)
{
	for (long i = 0; i < 200000; total = (total * 31 + i++ * 7) % modulus)	/* HOT */
		;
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
