// SPDX-License-Identifier: GPL-2.0
/* Compiled twice, with and without OTHER, so that twins lie in one unit and in two. */
#define KEEP		__attribute__((noinline))

#include "twins.h"

#ifdef OTHER

volatile int sink;

KEEP void sum_orders(void)
{
	sink += 7;
}

/* Its two parts lie apart, so that it has a list of ranges. */
static __always_inline void tucked(int rare)
{
	__asm__ __volatile__(".globl in_tucked; in_tucked: nop");
	if (__builtin_expect(rare, 0)) {
		__asm__ __volatile__(".globl in_rare; in_rare: nop");
		sink = 3;
	}
}

KEEP void holder(int rare)
{
	tucked(rare);
	sink = 1;
}

#else

KEEP void sum_ages(void)
{
	sink += 7;
}

KEEP void sum_invoices(void)
{
	sink += 7;
}

KEEP void alone(void)
{
	sink *= 9;
}

void alone_too(void) __attribute__((alias("alone")));

int main(int argc, char **argv)
{
	sum_ages();
	sum_invoices();
	sum_orders();
	alone_too();
	holder(argc);
}

#endif
