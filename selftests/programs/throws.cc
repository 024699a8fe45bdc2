// SPDX-License-Identifier: GPL-2.0
/* A scene that throws through destructors. */
#include <unwind.h>

#include "scene.h"

typedef _Unwind_Reason_Code personality(int version, _Unwind_Action actions, uint64_t kind,
					_Unwind_Exception *exception, _Unwind_Context *context);
extern "C" personality __real___gxx_personality_v0, __wrap___gxx_personality_v0;

/* libgcc calls this for each frame. The first time, it is still looking for the handler. */
_Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions, uint64_t kind,
						_Unwind_Exception *exception,
						_Unwind_Context *context)
{
	static int calls;

	if (!calls++)
		sample_here();
	return __real___gxx_personality_v0(version, actions, kind, exception, context);
}

struct guard {
	FRAME ~guard()
	{
		sample_here();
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
		sample_here();
	}
	keep_frame();
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = { { "throw", throws }, {} };

	return play(argc, argv, scenes);
}
