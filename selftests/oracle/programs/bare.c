// SPDX-License-Identifier: GPL-2.0
/* An entry point in C, without a C library. It never ends. */
static __attribute__((noinline)) void idle(void)
{
	__asm__ __volatile__("" : : : "memory");
}

void _start(void);

void _start(void)
{
	for (;;)
		idle();
}
