// SPDX-License-Identifier: GPL-2.0
/* A file to look names up in. The tests know its line numbers by the comments. */
int counter;

static inline __attribute__((always_inline)) void inner(void)
{
	__asm__ volatile("nop\nin_inner: nop");		/* line of inner */
}

static inline __attribute__((always_inline)) void middle(void)
{
	inner();					/* line of middle */
	counter++;
}

static __attribute__((noinline)) int hidden(int value)
{
	middle();					/* line of hidden */
	return value * counter;
}

int exported(int value)
{
	return hidden(value) + 1;
}

int main(int argc, char **argv)
{
	return exported(argc);
}
