// SPDX-License-Identifier: GPL-2.0
/* Takes one sample. Builds differ only in the name SPIN. */
#include "selftests/programs/trigger.h"

#ifndef SPIN
#define SPIN spin_here
#endif

static FRAME void SPIN(void)
{
	sample_here();
}

#define PASTE(a, b)	a##b
#define VIA(name)	PASTE(via_, name)

static FRAME void VIA(SPIN)(void (*function)(void))
{
	function();
	keep_frame();
}

void call_back(void (*function)(void));
void call_back(void (*function)(void))
{
	VIA(SPIN)(function);
	keep_frame();
}

int main(void)
{
	open_trigger();
	SPIN();
	return 0;
}
