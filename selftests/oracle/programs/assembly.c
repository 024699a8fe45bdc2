// SPDX-License-Identifier: GPL-2.0
/* Calls each function of assembly.S; with an argument, only that of unprovable.S. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>

#include "assembly.h"

#define KEEP	__attribute__((noinline))

static KEEP void callback(void)
{
	__asm__ __volatile__("" : : : "memory");
}

/* Calls through a pointer, so that a scan finds nothing wrong with what it leaves behind. */
static KEEP void litter(int depth)
{
	static void (*volatile again)(int) = litter;

	if (depth)
		again(depth - 1);
	callback();
}

/* Its own frame is found by the frame pointer, which the callee has to recover. */
static KEEP void run(visit_t *visit, size_t size)
{
	void *room = alloca(size);

	litter(12);
	visit(callback);
	__asm__ __volatile__("" : : "r"(room) : "memory");
}

int main(int argc, char **argv)
{
	visit_t *const *visit;

	raise(SIGSTOP);
	if (argc > 1)
		run(unprovable, argc);
	for (visit = visits; argc == 1 && *visit; visit++)
		run(*visit, argc);
	_Exit(0);
}
