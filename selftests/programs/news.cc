// SPDX-License-Identifier: GPL-2.0
/* Each form of new asks for 1,024 bytes, and one that throws for too many. */
#include <new>

#include "spin.h"

struct plain {
	char bytes[1024];
};

struct alignas(256) aligned {
	char bytes[1024];
};

static FRAME void use(void *memory)
{
}

#define SITE(name, call) extern "C" FRAME void name(void) { use(call); keep_frame(); }

SITE(by_new, new plain)
SITE(by_array, new char[1024])
SITE(by_nothrow, new (std::nothrow) plain)
SITE(by_aligned, new aligned)

int main(int argc, char **argv)
{
	use(new char);
	by_new();
	by_array();
	by_nothrow();
	by_aligned();
	try {
		use(new char[argc * (1UL << 62)]);
	} catch (const std::bad_alloc &) {
		return 0;
	}
	return 1;
}
