// SPDX-License-Identifier: GPL-2.0
#include "selftests/programs/trigger.h"

namespace shapes {
template <typename T> struct box {
	__attribute__((always_inline)) void touch()
	{
		sample_here();
	}

	FRAME void grow()
	{
		touch();
	}
};
}

int main()
{
	open_trigger();
	shapes::box<long>().grow();
}
