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

int main(void)
{
	open_trigger();
	SPIN();
	return 0;
}
