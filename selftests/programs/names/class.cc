// SPDX-License-Identifier: GPL-2.0
#include "samples.h"

namespace shapes {
template <typename T> struct box {
	__attribute__((always_inline)) void touch()
	{
		for (int i = 0; i < BATCH; i++)
			asm volatile("");
	}

	__attribute__((noinline)) void grow(T limit)
	{
		while (samples_taken() < limit)
			touch();
	}
};
}

int main()
{
	shapes::box<long>().grow(samples_taken() + 60);
}
