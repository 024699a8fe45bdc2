// SPDX-License-Identifier: GPL-2.0
/* Inlined functions that have no mangled name. Each leaves a label where its code is. */
#define INLINE		inline __attribute__((always_inline))
#define LABEL(name)	__asm__ __volatile__(".globl " name "\n" name ": nop")

namespace {
struct Meter {
	INLINE void tick() { LABEL("in_meter"); }
};

struct Clock {
	INLINE void tick();
};

void Clock::tick()
{
	LABEL("in_clock");
}
}

int main()
{
	Meter().tick();
	Clock().tick();
	[]() __attribute__((always_inline)) { LABEL("in_first"); }();
	[]() __attribute__((always_inline)) { LABEL("in_second"); }();
}
