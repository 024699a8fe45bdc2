// SPDX-License-Identifier: GPL-2.0
/* A scene that throws through destructors. */
#include "scene.h"

struct guard {
	FRAME ~guard()
	{
		spin(2000);
	}
};

extern "C" FRAME void thrower(int depth)
{
	guard held;

	if (!depth)
		throw depth;
	if (depth > 0)
		thrower(depth - 1);
}

extern "C" FRAME void throws(const char *variant)
{
	try {
		thrower(2);
	} catch (int) {
	}
	keep_frame();
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = { { "throw", throws }, {} };

	return play(argc, argv, scenes);
}
