// SPDX-License-Identifier: GPL-2.0
/* Splits its time 60/30/10, in rounds that are far longer than a sampling period. */
#include "spin.h"

#define TENTH	13000000UL

static FRAME void sixty(void)
{
	spin(6 * TENTH);
}

static FRAME void thirty(void)
{
	spin(3 * TENTH);
}

static FRAME void ten(void)
{
	spin(TENTH);
}

int main(void)
{
	for (int round = 0; round < 3; round++) {
		sixty();
		thirty();
		ten();
	}
	return 0;
}
